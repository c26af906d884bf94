"""Serves bqemulator with what it lacks for these tests. The arguments are those of its own command."""

from bqemulator import cli
from bqemulator.api.routes import jobs
from bqemulator.sql.rewriter import safe_helpers
from py_mini_racer import init_mini_racer

rewrite_safe_calls, execute = safe_helpers._rewrite_safe_funcs, jobs.execute_query_job


def rewrite_nested_safe_calls(tree):
    has_changed = False
    while rewrite_safe_calls(tree):
        has_changed = True
    return has_changed


async def execute_with_lasting_functions(project, job, sql, *arguments, **options):
    """In BigQuery a temporary function lasts for the session, and in the emulator for one script."""
    sql = sql.replace("TEMP FUNCTION ingot_aes(", "FUNCTION ingot_aes(").replace("ingot_aes(", "d.ingot_aes(")
    return await execute(project, job, sql, *arguments, **options)


safe_helpers._rewrite_safe_funcs, jobs.execute_query_job = rewrite_nested_safe_calls, execute_with_lasting_functions
# On a processor with memory protection keys, V8 crashes in a thread that does not descend from the one that started it.
init_mini_racer()
cli.main()
