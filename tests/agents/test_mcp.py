import asyncio

import jsonschema
from mcp import ClientSession, StdioServerParameters, stdio_client


def with_session(repo, steps):
    async def main():
        server = StdioServerParameters(command="handoff", args=["mcp"], cwd=repo.root)
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = (await session.list_tools()).tools
            schemas = {tool.name: tool.output_schema for tool in tools}

            async def call(name, **arguments):
                result = await session.call_tool(name, arguments)
                # This SDK does not validate an error, but others do.
                jsonschema.validate(result.structured_content, schemas[name])
                assert result.is_error == (
                    result.structured_content.get("status") == "error"
                )
                assert "quote" in result.structured_content["quoted"]
                return result.structured_content

            await steps(session, call)

    asyncio.run(asyncio.wait_for(main(), 120))


def test_a_note_is_found_after_its_work_is_finished_and_archived(repo):
    async def steps(_, call):
        prose = {"state": "Begun.", "next_steps": ["Measure"]}
        written = await call(
            "generate", title="Expiry", format="plain", **{"from": prose}
        )
        path = written["handoff"]
        await call("note", text="A lock hangs.", kind="tried", path=path)
        await call("finish", path=path)
        moved = await call("archive", finished=True)
        assert path in [it.get("from") for it in moved["changes"]]
        found = await call("search", words="lock hangs")
        assert [it["source"] for it in found["results"]] == ["archived"]

    with_session(repo, steps)


def test_from_generate_to_advance_with_a_question(repo):
    async def steps(_, call):
        prose = {
            "goal": "Expire tokens.",
            "decisions_made": ["One file, since it is simple."],
            "current_state": "`load_tokens` reads them.",
            "next_steps": ["Drop dead tokens", "Measure"],
            "context": "None",
        }
        written = await call(
            "generate", title="Expiry", format="stream", **{"from": prose}
        )
        path = written["handoff"]
        assert [it["subject"] for it in written["findings"]] == ["load_tokens"]
        assert (await call("check", paths=[path]))["findings"] == written["findings"]
        assert path in [it["path"] for it in (await call("list"))["handoffs"]]

        taken = await call("take_over", path=path)
        assert "## Current Step\nDrop dead tokens" in taken["report"]
        assert "Finished step 1" in (await call("advance", path=path, step=1))["report"]
        assert "Next action\n\nMeasure" in (await call("brief", path=path))["report"]

        await call("advance", path=path, status="superseded")
        before = (repo.root / path).read_text()
        asked = await call("take_over", path=path)
        assert asked["status"] == "question"
        assert (repo.root / path).read_text() == before
        answers = {asked["question"]["id"]: "reopen"}
        assert (await call("take_over", path=path, answers=answers))["status"] == "done"
        assert "status: in_progress" in (repo.root / path).read_text()

    with_session(repo, steps)


def test_a_chain_is_closed_with_a_commit(repo):
    repo.run("git", "config", "user.name", "test")
    repo.run("git", "config", "user.email", "test@example.invalid")

    async def steps(_, call):
        keys = "goal where_we_are what_we_tried key_decisions evidence files_changed"
        keys += " user_feedback where_were_going risks open_questions next_action"
        prose = {key: "Something." for key in keys.split()}
        options = {"title": "Expiry", "format": "chain", "from": prose}
        path = (await call("generate", **options))["handoff"]
        closed = await call("close", path=path)
        assert closed["status"] == "done", closed
        assert path in repo.run("git", "show", "--name-only").stdout

    with_session(repo, steps)


def test_the_tools_that_say_that_they_only_read_do(repo):
    async def steps(session, call):
        tools = (await session.list_tools()).tools
        assert len(tools) == 11
        reading = [tool.name for tool in tools if tool.annotations.read_only_hint]
        assert reading == ["check", "list", "brief", "search"]
        for name in reading:
            options = {"words": "tokens"} if name == "search" else {}
            assert (await call(name, **options)).get("status", "done") == "done"
        assert repo.run("git", "status", "--short", "--ignored").stdout == ""

    with_session(repo, steps)


def test_paths_stay_inside_and_mistakes_are_results(repo):
    outside = repo.root.parent / "HANDOFF.md"
    outside.write_text("# Private\n")
    (repo.root / "link.md").symlink_to(outside)

    async def steps(_, call):
        for path in ["../HANDOFF.md", str(outside), "link.md", ".git/HEAD"]:
            for result in [
                await call("check", paths=[path]),
                await call("brief", path=path),
                await call("generate", parent=path),
            ]:
                assert "outside the repository" in result["message"]
        assert "titel" in (await call("generate", titel="x"))["message"]
        assert (await call("brief", path=str(repo.root / "notes/HANDOFF.md")))[
            "verdict"
        ] == "drifted"

    with_session(repo, steps)
