"""Writes what the clients know of the model language, from the service's registry and settings.

Usage: generate_language.py build/bin/emfold-describe-language

`./dev generate` runs it. The files are committed, so that the Python package installs without a
server, and a test fails when they are out of date.
"""

import json
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

CLIENT = Path(__file__).resolve().parent
NOTICE = "`./dev generate` writes this file from the registry and the table of settings."
WIDTH = 100

# One object of the JSON that server/describe_language/main.cc prints.
Description = dict[str, Any]


def keywords_of(family: Description) -> list[Description]:
    starting_values = [
        {"name": name, "python_type": "Numbers", "help": "The parameter's starting value."}
        for name in family["parameters"]
    ]
    keywords: dict[str, Description] = {each["name"]: each for each in starting_values}
    for setting in family["settings"]:
        if same := keywords.get(setting["name"]):
            # As with `initial`, which takes numbers or a word.
            same["help"] += " " + setting["help"]
        elif not setting["is_positional"]:
            keywords[setting["name"]] = setting
    return list(keywords.values())


def annotation(keyword: Description) -> str:
    words = keyword.get("words")
    # These two also take alternatives for a fit to try.
    if keyword["name"] == "form":
        return '_Form | list[_Form] | Literal["auto"]'
    if keyword["name"] == "factors":
        return "int | range"
    return f"Literal{json.dumps(words)}" if words else str(keyword["python_type"])


def explanation(keyword: Description) -> str:
    text = f"{keyword['name']}: {keyword['help']}"
    if keyword.get("words"):
        text += f" One of {', '.join(keyword['words'])}."
    if keyword.get("default"):
        default = keyword["default"]
        text += f" By default {default.title() if keyword['python_type'] == 'bool' else default}."
    return text + (" Required." if keyword.get("is_required") else "")


def explain_arguments(family: Description) -> str:
    if family["children_key"]:
        text = "The arguments are the models inside it, as `Spec`s or as text."
    else:
        text = "The arguments are columns, or lists of them. A name with a `*` is a pattern."
    if family["is_scalar"]:
        text += " Several columns are independent, each with its own parameters."
    if family["is_regression"]:
        text += " The first column is the response, and the rest are its predictors."
    if family["takes_count"] and family["children_key"]:
        text += " A first argument K makes K copies of one model, and a `range` tries each K."
    elif family["takes_count"]:
        text += " Before them comes the number of components, or a `range` of numbers to try."
    return text


def indented(text: str, hanging: int = 0) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=" " * 4, subsequent_indent=" " * (4 + hanging))


def python_function(family: Description) -> str:
    name, keywords = family["name"], keywords_of(family)
    keywords_class = f"_{name.title().replace('_', '')}Keywords"
    fields = "\n".join(f"    {each['name']}: {annotation(each)} | None" for each in keywords)
    explanations = "\n".join(indented(explanation(each), hanging=4) for each in keywords)
    writer = "write_combinator" if family["children_key"] else "write_distribution"
    return f'''class {keywords_class}(TypedDict, total=False):
{fields}


def {name}(
    *arguments: Argument,
    **keywords: Unpack[{keywords_class}],
) -> Spec:
    """Writes `{name}(...)` in the model language.

{indented(explain_arguments(family))}

{explanations}
    """
    return {writer}("{name}", arguments, keywords)
'''


def python_names(variable: str, names: Iterable[str], brackets: Sequence[str] = "{}") -> str:
    items = "".join(f'    "{name}",\n' for name in sorted(set(names)))
    return f"{variable} = {brackets[0]}\n{items}{brackets[1]}\n"


def python_forms(families: list[Description]) -> str:
    settings = [setting for family in families for setting in family["settings"]]
    words = next(setting["words"] for setting in settings if setting["name"] == "form")
    return python_names("_Form", words, ("Literal[", "]"))


def python_families(families: list[Description]) -> str:
    return f'''"""A function for each family of the model language.

{NOTICE}
"""

from typing import Literal, TypedDict

from typing_extensions import Unpack

from emfold._spec import (
    Argument,
    Column,
    Columns,
    Label,
    Labels,
    Names,
    Numbers,
    Spec,
    write_combinator,
    write_distribution,
)

{python_names("__all__", (family["name"] for family in families), "[]")}
{python_forms(families)}

''' + "\n\n".join(map(python_function, families))


def python_guesses(guesses: dict[str, str]) -> str:
    def strings(text: str) -> str:
        lines = textwrap.wrap(text, WIDTH - 12, drop_whitespace=False, break_on_hyphens=False)
        return "\n".join(f"        {json.dumps(line)}" for line in lines)

    rows = "".join(
        f"    (\n{strings(names)},\n{strings(advice)},\n    ),\n"
        for names, advice in guesses.items()
    )
    return f"FIT_GUESSES = [\n{rows}]\n"


def python_facts(language: Description) -> str:
    families = language["families"]
    settings = [
        setting
        for family in families
        for setting in family["settings"]
        if setting["name"] not in family["parameters"]
    ]

    def settings_of_type(*types: str) -> list[str]:
        return [each["name"] for each in settings if each["python_type"] in types]

    return f'''"""Facts about the model language.

{NOTICE}
"""

# The keys of a model.json under which a node lists its children.
{python_names("CHILDREN_KEYS", filter(None, (each["children_key"] for each in families)))}
# Each goes down one level: from a group to its rows, or from a row to the cells of its list.
{python_names("SEQUENCE_FAMILIES", (each["name"] for each in families if each["has_steps"]))}
{python_names("SETTINGS", (each["name"] for each in settings))}
# Their values are names, even where they look like numbers.
{python_names("LABEL_SETTINGS", settings_of_type("Label", "Labels"))}
# Their values are models.
{python_names("MODEL_SETTINGS", settings_of_type("Spec | str"))}
# Other tools' keywords of a fit, separated by spaces, and what to use here.
{python_guesses(language["fit_guesses"])}'''


def command_header(families: list[Description]) -> str:
    names = "".join(f'    "{each["name"]}",\n' for each in families if each["has_steps"])
    return f"""// {NOTICE}
#ifndef EMFOLD_CLIENT_CLI_COMMANDS_SEQUENCE_FAMILIES_H_
#define EMFOLD_CLIENT_CLI_COMMANDS_SEQUENCE_FAMILIES_H_

#include <array>

namespace emfold {{

// Each goes down one level: from a group to its rows, or from a row to the cells of its list.
// clang-format off
inline constexpr std::array kSequenceFamilies = {{
{names}}};
// clang-format on

}}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMMANDS_SEQUENCE_FAMILIES_H_
"""


def generated_files(describer: str | Path) -> dict[Path, str]:
    language = json.loads(subprocess.check_output([describer]))
    return {
        CLIENT / "python/emfold/_families.py": python_families(language["families"]),
        CLIENT / "python/emfold/_language.py": python_facts(language),
        CLIENT / "cli/commands/sequence_families.h": command_header(language["families"]),
    }


if __name__ == "__main__":
    for path, text in generated_files(sys.argv[1]).items():
        # An untouched header needs no rebuild.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
