import os
import shutil
import subprocess
import time

from user import INIT


def test_agents_work_after_the_extension_was_updated(user, install_extension):
    for name in ["node", "npm", "npx"]:
        (user.bin / name).unlink()
    old = install_extension("0.1.0")
    # The extension adds its folder to the PATH of the editor's terminals.
    terminal = {"PATH": f"{user.environment['PATH']}:{old.parent}"}
    user.run("handoff", *INIT, "--dry-run", env=terminal)
    assert not (user.home / ".handoff").exists()
    assert "Copied the program" in user.run("handoff", *INIT, env=terminal)
    assert "set up already" in user.run("handoff", *INIT, env=terminal)
    shutil.rmtree(old.parent.parent)
    user.assert_agents_work()

    copy = user.home / ".handoff/bin/handoff"
    copy.write_text("An earlier release")
    os.utime(copy, (0, 0))
    new = install_extension("0.2.0")
    with subprocess.Popen([new, "lsp"], env=user.environment, stdin=subprocess.PIPE):
        deadline = time.monotonic() + 60
        while copy.stat().st_size != new.stat().st_size:
            assert time.monotonic() < deadline, "The copy was not updated."
            time.sleep(0.05)
    user.assert_agents_work()


def test_teammates_with_different_installs_share_the_settings(user, install_extension):
    user.run("npm", "install", "--global", "handoff-lsp")
    user.run("handoff", *INIT)
    user.run("npm", "uninstall", "--global", "handoff-lsp")
    user.run(install_extension("0.1.0"), *INIT)
    user.assert_agents_work()

    shutil.rmtree(user.home / ".handoff")
    user.run("npm", "install", "--global", "handoff-lsp")
    assert "set up already" in user.run("handoff", *INIT)
    user.assert_agents_work()


def test_the_plugin_finds_the_extension(user, source, install_extension):
    missing = user.run(source / "plugin/bin/handoff", "hook", code=127)
    assert "not installed" in missing
    install_extension("0.1.0")
    user.assert_plugin_works(source / "plugin")
