"""How help is laid out: the commands in groups, and each command's rare options apart."""

import click

GROUPS = {
    "Every day": "setup web score learn explain rules undo status",
    "Looking after it": "doctor sync review history stats log redo forget check backup restore prune",
    "Mail servers": "serve filter",
    "Study": "eval tokens campaigns",
}
_RARE = """--text --table --text-column --label-column --id-column --encoding --password-command --oauth2 --ca-file
    --model --alpha --unsure-above --default-charset --user --jobs --unlabelled --corpus --attached --afresh
    --grace-days --interval --inbox --sent --ignore --name --password-stdin --make-junk --own-folders --no-unsure
    --keep-learning --shared --milter --run-as --max-connections --idle-timeout --order --delay --wrong-labels --folds
    --budget --scores""".split()
_USUAL_IN = {"setup": "--password-command", "sync": "--password-command", "serve": "--milter"}
_FEW = 7  # options, which are listed together


def list_in_groups(group: click.Group, context: click.Context, formatter: click.HelpFormatter) -> None:
    for title, names in GROUPS.items():
        commands = {name: command for name in names.split() if (command := group.get_command(context, name))}
        with formatter.section(title):
            formatter.write_dl([(f"{name:9}", each.get_short_help_str(200)) for name, each in commands.items()])


def list_options(command: click.Command, context: click.Context, formatter: click.HelpFormatter) -> None:
    rare = set(_RARE) - {_USUAL_IN.get(command.name or "")}
    records = {
        each.opts[0]: record for each in command.get_params(context) if (record := each.get_help_record(context))
    }
    apart = [records.pop(flag) for flag in list(records) if flag in rare] if len(records) > _FEW else []
    for title, listed in (("Options", list(records.values())), ("Rarely needed", apart)):
        if listed:
            with formatter.section(title):
                formatter.write_dl(listed)
    if isinstance(command, click.Group):
        command.format_commands(context, formatter)
