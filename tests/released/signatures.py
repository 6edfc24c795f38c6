"""The public names, their parameters and the commands' flags, and what would break a program that uses them."""

import importlib
import inspect

import typer

PUBLIC = ("solitaire_env", "solitaire_env.wrappers", "solitaire_agents", "solitaire_training", "solitaire_training.sb3")


def signature_of(value):
    """The parameters that can be given by position, in order; those that can be named; and those that must be given."""
    is_error = inspect.isclass(value) and issubclass(value, BaseException)
    if is_error or not (inspect.isclass(value) or inspect.isroutine(value)):
        return {}
    parameters = [
        each
        for each in inspect.signature(value).parameters.values()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and not each.name.startswith("_")
    ]
    return {
        "positional": [each.name for each in parameters if each.kind != each.KEYWORD_ONLY],
        "named": [each.name for each in parameters if each.kind != each.POSITIONAL_ONLY],
        "required": [each.name for each in parameters if each.default is each.empty],
    }


def signature_of_command(command):
    options = [each for each in command.params if each.param_type_name == "option"]
    return {"named": [flag for option in options for flag in (*option.opts, *option.secondary_opts)]}


def own_members(kind):
    """The public attributes of a class that this project defines."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("solitaire")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def signatures():
    from solitaire_cli.main import app

    found = {}
    for module in map(importlib.import_module, PUBLIC):
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = signature_of(value)
            if inspect.isclass(value):
                for member in own_members(value):
                    found[f"{module.__name__}.{name}.{member}"] = signature_of(getattr(value, member))
    for name, command in typer.main.get_command(app).commands.items():
        found[f"solitaire {name}"] = signature_of_command(command)
    return found


def breaks(old, new):
    """How a call that suits the old signature could fail, or mean something else, under the new one."""
    if new is None:
        return ["it is gone"]
    found = []
    positional = old.get("positional", [])
    if new.get("positional", [])[: len(positional)] != positional:
        found.append(f"its positional parameters no longer begin with {positional}")
    found += [f"{name} is gone" for name in old.get("named", []) if name not in new.get("named", [])]
    found += [f"{name} must now be given" for name in new.get("required", []) if name not in old.get("required", [])]
    return found
