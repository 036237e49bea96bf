import shutil

import linkage
from tests.api_script import links_made_by_script
from tests.server import FirstAccount, started


def test_the_manuals_script_goes_from_upload_to_export(
    process_environment, simulated_files, tmp_path
):
    files = [
        shutil.copy(simulated_files / f"{side}.csv", tmp_path) for side in ("census", "survey")
    ]
    with started(process_environment["HEARTHLINK_DATA"], env=process_environment) as server:
        links = links_made_by_script(FirstAccount(server), tmp_path)
    assert links == (linkage.decisions(linkage.link(*files))["decision"] == "link").sum()
