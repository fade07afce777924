"""A scratch repository and home folder, and the environment for programs that use them."""

import os
import subprocess


class Sandbox:
    def __init__(self, root, programs):
        """Puts `programs`, a map from names to files, on the PATH ahead of the system's."""
        self.root = root
        self.home = root / "home"
        self.repo = root / "repo"
        for name in ["home", "repo", "bin", "tmp"]:
            (root / name).mkdir()
        for name, file in programs.items():
            (root / "bin" / name).symlink_to(file)
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(root / "tmp"),
            "PATH": f"{root / 'bin'}:{os.defpath}",
            "LANG": "C.UTF-8",
        }
        self.write_in_home(
            ".gitconfig", "[user]\nname = test\nemail = test@example.invalid\n"
        )
        self.run("git", "init", "--initial-branch", "main")

    def run(self, *command):
        """Returns the output of a command that must succeed."""
        result = subprocess.run(
            command,
            cwd=self.repo,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def write(self, path, text):
        write_file(self.repo / path, text)

    def write_in_home(self, path, text):
        write_file(self.home / path, text)

    def commit(self, subject):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", subject)


def write_file(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
