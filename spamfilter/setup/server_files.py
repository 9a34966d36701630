"""The files that a mail server needs, written to suit the one on this machine. examples/recipes has the usual ones."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from spamfilter._primitives.programs import output_of
from spamfilter.accounts.dovecot import is_before_2_4, plugins_of
from spamfilter.setup.autostart import exec_line, own_command, quoted
from spamfilter.setup.config_file import text_of

DAEMON, SYNC, TIMER = "spamfilter.service", "spamfilter-sync.service", "spamfilter-sync.timer"
DELIVERY = "lmtp", "lda"  # Dovecot's protocols
PASSED_ON = "CONFIG_FILE", "PYTHONPATH"  # the first is Dovecot's

_DAEMON = """[Unit]
Description=spamfilter
After=network.target
Before=postfix.service exim4.service

[Service]
ExecStart={command}
ExecReload=/bin/kill -HUP $MAINPID
{environment}User={user}
AmbientCapabilities=CAP_NET_BIND_SERVICE
NoNewPrivileges=yes
ProtectSystem=strict
ReadWritePaths={folder}
ProtectHome=yes
PrivateTmp=yes
Restart=on-failure

[Install]
WantedBy=multi-user.target
"""
_SYNC = """[Unit]
Description=spamfilter: learn from every mailbox
After=dovecot.service

[Service]
Type=oneshot
ExecStart={command}
{environment}Nice=10
TimeoutStartSec=6h
"""
_TIMER = """[Timer]
OnActiveSec=1min
OnUnitInactiveSec=2min

[Install]
WantedBy=timers.target
"""
_SIEVE = """require ["fileinto", "mailbox"];

if header :is "X-Spam-Verdict" "spam" {{
  fileinto :create "{junk}";
  stop;
}}
"""
_FOLDERS = """namespace {namespace} {{
  inbox = yes
  mailbox {junk} {{
    auto = subscribe
    special_use = \\Junk
  }}
{unsure}}}
"""
_UNSURE = '  mailbox "{}" {{\n    auto = subscribe\n  }}\n'


def unit_folder() -> Path:
    return Path(os.environ.get("SYSTEMD_UNIT_PATH", "").partition(":")[0] or "/etc/systemd/system")


def units(flags: Sequence[str], user: str, folder: str, variables: Sequence[str]) -> dict[Path, str]:
    """`flags` are those of `serve`, and each of `variables` is NAME=VALUE."""
    environment = "".join(f"Environment={quoted(each)}\n" for each in variables)
    serve, sync = exec_line(own_command("serve", *flags)), exec_line(own_command("sync", "dovecot:"))
    texts = {
        DAEMON: _DAEMON.format(command=serve, environment=environment, user=user, folder=quoted(folder)),
        SYNC: _SYNC.format(command=sync, environment=environment),
        TIMER: _TIMER,
    }
    return {unit_folder() / name: text for name, text in texts.items()}


def dovecot_files(unsure: str) -> dict[Path, str]:
    """Return a Sieve script, the settings that run it, and the main file if it does not yet include them.

    They come last, since a protocol's list of plugins is made of the general one as it stands at that line.
    """
    main = Path(output_of("doveconf", "-n").partition("\n")[0].partition(": ")[2])
    text, script = os.fsdecode(main.read_bytes()), main.with_name("spamfilter.sieve")
    own = main.with_name("spamfilter.conf")
    namespace, prefix, junk = _junk_folder()
    folders = _FOLDERS.format(namespace=namespace, junk=junk, unsure=_UNSURE.format(unsure) * bool(unsure))
    sieve = _sieve_2_3(script, text_of(own) or "") if is_before_2_4() else _sieve_2_4(script)
    files = {script: _SIEVE.format(junk=prefix + junk.strip('"')), own: folders + sieve}
    line = f"!include_try {own.name}\n"
    return files if line in text else files | {main: f"{text.rstrip()}\n{line}"}


def runs_our_script() -> bool:
    return "spamfilter.sieve" in output_of("doveconf", "-n") and all("sieve" in plugins_of(each) for each in DELIVERY)


def _junk_folder() -> tuple[str, str, str]:
    """Return the inbox's namespace, its prefix, and its Junk folder as the settings spell it."""
    for name, block in re.findall(r"(?ms)^namespace (.*?) ?\{\n(.*?)^\}", output_of("doveconf", "-n")):
        if "inbox = yes" in block:
            prefix, junk = re.search(r"prefix = (.*)", block), re.search(r"mailbox (.*) \{[^}]*\\Junk", block)
            return name or '""', prefix[1] if prefix else "", junk[1] if junk else "Junk"
    return "inbox", "", "Junk"


def _sieve_2_3(script: Path, written: str) -> str:
    """Add to the plugins and scripts that are there. `written` is what an earlier setup wrote."""
    lacking = (
        protocol for protocol in DELIVERY if f"protocol {protocol}" in written or "sieve" not in plugins_of(protocol)
    )
    taken = dict(re.findall(r"(sieve_before\d*) = (.+)", output_of("doveconf", "-n")))
    names = (f"sieve_before{number if number > 1 else ''}" for number in count(1))
    free = next(name for name in names if taken.get(name, str(script)) == str(script))
    plugins = "".join(f"protocol {protocol} {{\n  mail_plugins = $mail_plugins sieve\n}}\n" for protocol in lacking)
    return f"{plugins}plugin {{\n  {free} = {script}\n}}\n"


def _sieve_2_4(script: Path) -> str:
    plugins = "".join(f"protocol {each} {{\n  mail_plugins {{\n    sieve = yes\n  }}\n}}\n" for each in DELIVERY)
    return f"{plugins}sieve_script spamfilter {{\n  type = before\n  path = {script}\n}}\n"
