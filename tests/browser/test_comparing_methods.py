from playwright.sync_api import expect

from review.services.accuracy import truth


def test_a_manager_compares_the_methods(
    page, linked_project, manager, simulated_files, start_worker, assert_accessible
):
    page.goto(f"/projects/{linked_project.pk}/compare/")
    expect(page.get_by_role("link", name="Upload a truth file")).to_be_visible()
    assert_accessible(page)

    truth.set_truth(linked_project, manager, simulated_files / "truth.csv", "truth.csv")
    page.reload()
    page.get_by_label("The paper's").check()
    page.get_by_role("button", name="Compare methods").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    start_worker()
    rows = page.get_by_role("region", name="Results by method").locator("tbody tr")
    expect(rows).to_have_count(8, timeout=120_000)
    expect(rows.last).to_contain_text("household")
    assert_accessible(page)
