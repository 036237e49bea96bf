"""Coverage estimates: a project's saved choices, and its findings as the engine takes them."""
