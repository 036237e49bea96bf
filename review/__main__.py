from review.server.cli import main

raise SystemExit(main())
