"""A new user's way through the pages, for the browser's test and for its benchmark."""

from tests.services import wait_until

SIDES = ("census", "survey")


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def see(locator):
    """Wait for an element. Playwright's own wait looks only twice a second, and would be timed."""
    wait_until(locator.is_visible, seconds=600, pause=0.1)


def create_first_account(page, link):
    page.goto(link)
    page.get_by_label("Username").fill("first")
    for field in page.locator("[type=password]").all():
        field.fill("plum trombone harbour")
    click(page, "Create account")


def create_project(page, name):
    page.get_by_label("Project name").fill(name)
    click(page, "Create project")
    click(page, "Upload", "link")


def upload_to_first_case(page, folder):
    """Accept every proposal, from the Files page on. Yields the name of each leg as it ends."""
    for side in SIDES:
        page.locator(f"#{side} [type=file]").set_input_files(folder / f"{side}.csv")
    see(page.locator("button:enabled", has_text="Use both files"))
    yield "Upload and preview"
    click(page, "Use both files")
    see(page.get_by_role("link", name="Continue to set-up"))
    yield "Load the records"
    click(page, "Continue to set-up", "link")
    see(page.get_by_role("button", name="Run", exact=True))
    yield "Propose the set-up"
    click(page, "Run")
    see(page.get_by_role("link", name="Start reviewing"))
    yield "Run"
    click(page, "Start reviewing", "link")
    see(page.locator("tr.focus"))
    yield "Open the first case"
