"""What a person does in a served module."""


def press(page, button, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=button, exact=True).click()


def save(page, **typed):
    for name, text in typed.items():
        page.locator(f"form [name={name}]").fill(text)
    press(page, "Save")


def pick(page, name, title):
    page.locator(f"select[name={name}] + .select2 .select2-selection").click()
    page.locator(".select2-results__option", has_text=title).click()


def edit(page, row):
    with page.expect_navigation():
        page.get_by_role("row", name=row).locator("a[href*='/edit']").click()
