"""Everything under /api/."""

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, re_path
from ninja import NinjaAPI
from ninja.operation import Operation

from review.api import coverage, errors, files, imports, projects, results, runs


class Api(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        return operation.view_func.__name__


api = Api(
    title="Hearthlink",
    version="1",
    description="Send an account's token as `Authorization: Bearer TOKEN`.",
    urls_namespace="api",
    docs_url=None,  # That page loads scripts from the internet.
)
errors.handle_in(api)
api.add_router("", projects.router)
for part in (files, runs, imports, results, coverage):
    api.add_router("/projects/{int:project_id}", part.router)

patterns = [*api.urls[0], re_path("", errors.no_such_address, name="unknown")]
for pattern in patterns:
    assert isinstance(pattern, URLPattern)
    # A token is checked in place of the session, which the API never looks at.
    pattern.callback = login_not_required(errors.refusing_methods_in_json(pattern.callback))
urls = (patterns, *api.urls[1:])
