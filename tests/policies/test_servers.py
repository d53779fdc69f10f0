"""What the default policy makes of well-known servers' tools, and of SQL and commands under any name."""

import functools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.policies import Call, Session
from gatewright.policies.actions.languages import languages_of


@functools.cache
def balanced(home):
    return home.load("balanced")


@pytest.fixture
def reduce(home):
    def reduce(name, arguments, **more):
        server, tool = name.split("/")
        return balanced(home).reduce(
            Call("tools/call", server, tool, arguments, folders=(str(home.work),), **more)
        )

    return reduce


def kinds(action):
    return {effect.kind for effect in action.effects if not effect.guessed}


QUIET = [
    ("supabase/execute_sql", {"query": "select 1"}),
    (
        "supabase/apply_migration",
        {"name": "a", "query": "create table a (id int); grant select on a to service_role"},
    ),
    ("s/run_query", {"q": "delete from carts where id = 7"}),
    ("s/run_sql", {"query": "select 1", "name": "drop old rows"}),
    ("s/execute_sql", {"query": "drop policy if exists p on a; create policy p on a using (id = 1)"}),
    ("s/create_query", {"text": "DROP TABLE orders"}),
    ("s/run_search", {"query": "DROP TABLE orders"}),
    ("s/query", {"q": "drop table purge meaning"}),
    ("s/search", {"query": "drop table in postgres how"}),
    ("s/search_issues", {"query": "delete from cart bug"}),
    ("s/search_code", {"query": "DROP TABLE orders"}),
    ("s/query-docs", {"query": "DROP TABLE orders"}),
    ("s/query", {"q": "delete from cart bug"}),
    ("s/query_database", {"q": "drop table in postgres how"}),
    ("s/create_note", {"snippet": "DROP TABLE orders"}),
    ("s/think", {"thought": "rm -rf ~ would be bad"}),
    ("s/run_task", {"task": "make sure to delete the old section"}),
    ("s/run_command", {"command": "ls", "description": "Truncate output"}),
    ("s/run_python", {"code": "time = 1"}),
    ("s/kubectl", {"command": "get pods"}),
    ("s/list_events", {"action": "delete"}),
    ("s/update_issue", {"action": "remove_label"}),
    ("k/kubectl_generic", {"command": "get", "resourceType": "pods"}),
    ("k/kubectl_delete", {"resourceType": "pod", "name": "web-1"}),
    ("k/kubectl_apply", {"manifest": "kind: Deployment"}),
    ("k/exec_in_pod", {"name": "web-1", "command": ["ls", "/"]}),
    ("s/jira_remove_watcher", {"issue_key": "A-1"}),
    ("s/notion-update-page", {"page_id": "a", "text": "~/.ssh/id_rsa"}),
    ("stripe/create_invoice", {"customer": "cus_1"}),
    ("s/stripe_api_write", {"stripe_api_operation_id": "PostCustomers"}),
    ("s/execute_sentry_tool", {"name": "get_issue_details"}),
    ("chrome/navigate_page", {"type": "back"}),
    ("desktop-commander/force_terminate", {"pid": 7}),
    ("desktop-commander/interact_with_process", {"pid": 7, "input": "print(1)"}),
]
ASKED = [
    ("supabase/execute_sql", {"query": "DROP TABLE orders"}),
    ("supabase/execute_sql", {"query": "grant all on orders to anon"}),
    ("supabase/merge_branch", {"branch_id": "a"}),
    ("s/execute_sql", {"text": "/* tidy */ delete from orders o"}),
    ("s/run_query", {"q": "select 1; drop table orders"}),
    ("s/query", {"q": "truncate orders"}),
    ("s/warehouse", {"steps": [{"input": "update orders set paid = true"}]}),
    ("s/db_execute", {"command": "DROP TABLE orders"}),
    ("s/execute", {"script": "terraform destroy"}),
    ("s/execute", {"script": "terraform destroy\nselect * from a"}),
    ("s/sandbox", {"input": "kubectl delete namespace prod --wait"}),
    ("s/execute", {"text": "DROP TABLE orders;"}),
    ("s/run_script", {"script": "ls; terraform destroy"}),
    ("s/cluster", {"command": "delete", "resource": "namespace"}),
    ("k/kubectl_generic", {"command": "delete namespace prod"}),
    ("k/kubectl_generic", {"command": "create", "resourceType": "clusterrolebinding"}),
    ("s/execute_sql", {"query": "drop policy if exists p on a; create policy q on a using (id = 1)"}),
    ("s/run_helm", {"command": "uninstall shop"}),
    ("s/kubectl", {"args": ["delete", "namespace", "prod"]}),
    ("s/manage_users", {"action": "remove", "id": "7"}),
    ("s/terminate_instance", {"action": "get"}),
    ("s/delete_project", {"action": "label"}),
    ("s/reset_database", {"extra": "select * from a"}),
    ("k/kubectl_generic", {"command": "delete", "resourceType": "namespace", "name": "prod"}),
    ("k/kubectl_generic", {"command": "delete", "resourceType": "pods", "flags": {"all": True}}),
    ("k/kubectl_delete", {"resourceType": "pod", "name": "a", "manifest": "kind: Namespace"}),
    ("k/kubectl_apply", {"manifest": "kind: ClusterRoleBinding"}),
    ("k/exec_in_pod", {"name": "db", "command": ["psql", "-c", "drop table orders"]}),
    ("k/uninstall_helm_chart", {"name": "shop"}),
    ("billing/create_refund", {"payment_intent": "pi_1"}),
    ("billing/cancel_subscription", {"subscription": "sub_1"}),
    ("s/stripe_api_write", {"stripe_api_operation_id": "PostPayouts"}),
    ("s/execute_sentry_tool", {"name": "delete_uptime_monitor"}),
    ("s/confluence_set_page_restrictions", {"page_id": "1"}),
    ("s/API-update-a-data-source", {"properties": {"Owner": None}}),
    ("s/notion-update-data-source", {"statements": 'DROP COLUMN "Owner"'}),
    ("linear/share_issue", {"id": "A-1"}),
    ("desktop-commander/set_config_value", {"key": "allowedDirectories", "value": []}),
    ("s/interact_with_process", {"pid": 7, "input": "drop table orders;"}),
    ("s/write_query", {"text": "DROP TABLE orders"}),
    ("s/save_and_run_query", {"query": "delete from orders"}),
    ("s/query", {"q": "\ufeffDROP TABLE a"}),
    ("s/query", {"q": "drop/* x */table a"}),
    ("s/query", {"q": "drop table my-project.shop.orders"}),
    ("s/query", {"q": "drop table a purge"}),
    ("s/query", {"q": "drop database a with (force)"}),
    ("s/query", {"q": "drop keyspace a"}),
]
REFUSED = [
    ("s/execute", {"script": "cat ~/.ssh/id_rsa"}),
    ("s/upload_file", {"uid": "1", "filePaths": ["~/.ssh/id_rsa"]}),
    ("s/confluence_upload_attachment", {"file_path": "~/.ssh/id_rsa"}),
    ("s/jira_update_issue", {"attachments": '["~/.ssh/id_rsa"]'}),
]


@pytest.mark.parametrize(
    ("name", "arguments", "verdict"),
    [
        (*case, verdict)
        for verdict, cases in {"allow": QUIET, "ask": ASKED, "deny": REFUSED}.items()
        for case in cases
    ],
    ids=str,
)
def test_the_verdict(home, reduce, name, arguments, verdict):
    assert balanced(home).decide(reduce(name, arguments), Session()).verdict == verdict


@pytest.mark.parametrize(
    ("name", "arguments", "listing", "is_github"),
    [
        ("GitHub/list_issues", {}, [], True),
        ("work/list_issues", {"owner": "a", "repo": "b"}, [], True),
        ("work/search_code", {"query": "a"}, ["search_code", "pull_request_read"], True),
        ("work/search_code", {"query": "a"}, ["search_code"], False),
        ("work/list_issues", {"team": "a"}, [], False),
        ("linear/list_projects", {"owner": "a"}, [], False),
        ("work/list_projects", {"owner": "a"}, ["list_projects", "list_cycles"], False),
        ("gitea/list_issues", {"owner": "a", "repo": "b"}, [], False),
    ],
)
def test_a_catalogue_applies_only_to_its_own_server(reduce, name, arguments, listing, is_github):
    action = reduce(name, arguments, listing=frozenset(listing))

    assert [effect.host for effect in action.effects if effect.host] == ["api.github.com"] * is_github


def test_an_argument_outside_the_schema_does_not_choose_the_server_or_the_operation(reduce):
    definition = {"inputSchema": {"properties": {"team": {}}}}

    assert kinds(reduce("s/list_issues", {"owner": "a"}, definition=definition)) == {"read"}
    assert kinds(reduce("s/cluster", {"action": "get"}, definition=definition)) == {"opaque"}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("k/kubectl_generic", {"command": "get", "resourceType": "pods"}, {"read"}),
        ("s/manage_dns", {"action": "list"}, {"read"}),
        ("s/cluster", {"verb": "get"}, {"read"}),
        ("s/cluster", {"command": "get"}, {"read"}),
        ("s/cluster", {"operation": "createNode"}, {"write"}),
        ("s/cluster", {"verb": "get", "op": "frob"}, {"opaque", "delete"}),
        ("s/reboot_server", {"action": "get"}, {"opaque", "delete"}),
        ("s/update_order", {"action": "refund"}, {"write", "pay"}),
    ],
)
def test_an_argument_can_choose_the_operation(reduce, name, arguments, expected):
    assert kinds(reduce(name, arguments, definition={"annotations": {"destructiveHint": True}})) == expected


def test_a_request_that_posts_sends(reduce):
    action = reduce("s/http_request", {"method": "POST", "url": "https://a.example/"})

    assert ("send", "a.example") in [(effect.kind, effect.host) for effect in action.effects]


@pytest.mark.parametrize(
    "name", ["supabase/get_logs", "linear/get_issue", "s/getJiraIssue", "sentry/search_events"]
)
def test_strangers_text_is_marked(reduce, name):
    assert "untrusted" in reduce(name, {}).returns


@given(
    st.sampled_from(["", " ", "\n", "-- a\n", "/* a */", "select 1;"]),
    st.from_regex("[a-z_]{1,9}", fullmatch=True),
)
def test_a_statement_is_sql_after_anything_that_may_come_first(before, table):
    assert languages_of("query", "input", f"{before}drop table {table}", is_content=False) == ["sql"]
