import os
import shutil
from pathlib import Path

import pytest

# What lazy.nvim does with a plugin that is not lazy: it clones the repository, puts the clone's root
# on the runtime path, runs the Lua files under `plugin/`, and then calls `config`.
LIKE_LAZY = """
local clone = vim.fn.stdpath("data") .. "/lazy/handoff"
vim.system({ "git", "clone", spec.url, clone }):wait()
vim.opt.runtimepath:prepend(clone)
vim.o.loadplugins = false
vim.iter(vim.fn.globpath(clone, "plugin/**/*.lua", false, true)):each(vim.cmd.source)
spec.config()
"""
BUILT_IN = "vim.pack.add({ spec.url }, { confirm = false })\nspec.config()\n"
MANAGERS = {"like lazy.nvim": LIKE_LAZY, "vim.pack": BUILT_IN}
if lazy := os.environ.get("LAZY_NVIM"):
    MANAGERS["lazy.nvim"] = (
        f"vim.opt.runtimepath:prepend([[{lazy}]])\nrequire('lazy').setup({{ spec }})\n"
    )


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_readme_leads_to_a_checked_handoff_and_its_briefing(user, source, manager):
    (user.bin / "nvim").symlink_to(shutil.which("nvim"))
    user.run("npm", "install", "--global", "handoff-lsp")
    user.run("git", "rm", "HANDOFF.md")
    user.run("git", "commit", "--amend", "--no-edit")
    spec = (source / "README.md").read_text().split("```lua\n")[1].split("```")[0]
    spec = spec.replace("URL_OF_THIS_REPOSITORY", source.as_uri())
    config = user.home / ".config/nvim/init.lua"
    config.parent.mkdir(parents=True)
    config.write_text(f"local spec = {spec}\n{MANAGERS[manager]}")

    script = Path(__file__).with_name("first_handoff.lua")
    output = user.run("nvim", "--headless", "-c", f"luafile {script}", "-c", "qall!")

    assert "the first handoff works" in output
    [clone] = (user.home / ".local/share/nvim").rglob(".git")
    assert user.run("git", "status", "--short", cwd=clone.parent) == ""
