"""Runs the steps of action.yml as a GitHub runner does. Its cache step is not run."""

import re

import yaml


def run_action(user, action_path, workspace, context, env):
    """Returns the exit code and the output. `context` maps names such as `github.base_ref`."""
    action = yaml.safe_load((action_path / "action.yml").read_text())
    outputs = user.home / "outputs"
    outputs.write_text("")

    def evaluate(expression):
        values = (context.get(name.strip()) for name in expression.split("||"))
        return next(filter(None, values), "")

    def expand(text):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda it: evaluate(it[1]), text)

    defaults = {
        f"inputs.{name}": expand(it["default"]) for name, it in action["inputs"].items()
    }
    context = defaults | context
    env = env | {
        "GITHUB_ACTION_PATH": str(action_path),
        "GITHUB_OUTPUT": str(outputs),
        "RUNNER_TEMP": str(user.home),
        "RUNNER_OS": "Linux",
        "RUNNER_ARCH": "X64",
    }
    for step in action["runs"]["steps"]:
        if "run" not in step or ("if" in step and not evaluate(step["if"])):
            continue
        own = {name: expand(value) for name, value in step.get("env", {}).items()}
        folder = workspace / expand(step.get("working-directory", "."))
        script = f'{expand(step["run"])} 2>&1; echo " $?"'
        output, code = user.run("bash", "-c", script, cwd=folder, env=env | own).rsplit(
            " ", 1
        )
        if int(code) != 0:
            break
        for line in outputs.read_text().splitlines():
            name, value = line.split("=", 1)
            context[f"steps.{step.get('id')}.outputs.{name}"] = value
    return int(code), output
