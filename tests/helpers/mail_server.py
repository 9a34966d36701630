"""A whole mail server on loopback, as a keeper has it before `setup --server`: Postfix, OpenDMARC and Dovecot.

systemd does not run here, so `systemctl` is a script that does nothing, and the tests run the units' commands.
"""

import os
import pwd
import re
import shlex
import smtplib
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack, contextmanager
from glob import glob
from itertools import count
from pathlib import Path

import pytest

from tests.helpers import postfix
from tests.helpers.daemon import program
from tests.helpers.dovecot import PASSWORD, Dovecot
from tests.helpers.support import ROOT, eventually, free_port

RUN_AS = pwd.getpwnam("nobody")
_DOVECOT = """
protocols = imap lmtp
postmaster_address = postmaster@example.org
disable_plaintext_auth = no
shutdown_clients = no
service lmtp {{
  inet_listener lmtp {{
    port = {lmtp}
  }}
}}
service auth {{
  inet_listener {{
    port = {auth}
  }}
}}
"""
_POSTFIX = """
virtual_transport = lmtp:inet:127.0.0.1:{lmtp}
virtual_alias_maps = inline:{{ info@example.org=ann@example.org }}
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = inet:127.0.0.1:{auth}
smtpd_milters = {milters}
"""
# Only bank.example has a DMARC policy. The wrapper answers from this file, and asks no server.
# It leaves out a text's length, so the `!` stands for that.
_NAMES = "TXT _dmarc.bank.example !v=DMARC1;p=none;pct=100;ri=86400\n"


class MailServer:
    def __init__(self, root, stack, earlier_milter=False):
        self.root, self._stack, self._uids, self.milter = root, stack, count(61_000), f"127.0.0.1:{free_port()}"
        self.store, self.units, self.daemon = root / "var/store.db", root / "units", None
        ports = {"lmtp": free_port(), "auth": free_port()}
        for folder in ("dovecot", "bin", "units"):
            (root / folder).mkdir()
        self.dovecot = Dovecot(root / "dovecot", userdb=f"driver = passwd-file\n  args = {root}/dovecot/passwd")
        (root / "dovecot/passwd").touch()
        with open(root / "dovecot/dovecot.conf", "a") as config:
            config.write(_DOVECOT.format(**ports))
        self.dovecot.start()
        stack.callback(self.dovecot.stop)
        milters = f"{{ inet:{self.milter}, default_action=tempfail }} " * earlier_milter + self._opendmarc()
        self.postfix, self.port = stack.enter_context(postfix.running(_POSTFIX.format(milters=milters, **ports)))
        self.script("systemctl", f'echo "$@" >> {root}/systemctl')
        self.environment = {
            "PATH": f"{root}/bin:/usr/sbin:{os.defpath}",
            "PYTHONPATH": f"{ROOT}:{sysconfig.get_path('purelib')}",
            "MAIL_CONFIG": f"{self.postfix}/etc",
            "CONFIG_FILE": f"{root}/dovecot/dovecot.conf",
            "SYSTEMD_UNIT_PATH": f"{self.units}:",
            "SPAMFILTER_CONFIG": f"{root}/etc/config.toml",
        }
        self.python = self._python()
        self.script("spamfilter", f'exec {self.python} -P -m spamfilter "$@"')
        stack.callback(self.stop_daemon)

    def script(self, name, text):
        (self.root / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.root / "bin" / name).chmod(0o755)

    def shell(self, command, code=0, stdin=b""):
        call = ["sh", "-ec", command]
        done = subprocess.run(call, env=self.environment, input=stdin, capture_output=True, cwd="/", timeout=200)
        said = (done.stdout + done.stderr).decode()
        assert (done.returncode, "Traceback" in said) == (code, False), said
        return said

    def set_up(self, flags="--yes", **options):
        wishes = f"--db {self.store} --milter {self.milter} --run-as {RUN_AS.pw_name}"
        return self.shell(f"spamfilter setup --server {wishes} {flags}", **options)

    def add_user(self, user, location="maildir:~/Maildir"):
        """Add a user whose mail only they can read, and return their IMAP client."""
        (home := self.root / "dovecot/home" / user).mkdir(0o700)
        os.chown(home, uid := next(self._uids), uid)
        with open(self.root / "dovecot/passwd", "a") as passwd:
            passwd.write(f"{user}::{uid}:{uid}::{home}::userdb_mail={location}\n")
        eventually(
            lambda: not subprocess.run(["doveadm", "user", user], env=self.environment, capture_output=True).returncode
        )
        return self._stack.enter_context(self.dovecot.connect(self.dovecot.add_user(user=user)))

    def start_daemon(self):
        command, variables = self._unit("spamfilter.service")
        as_user = {"user": RUN_AS.pw_uid, "group": RUN_AS.pw_gid, "extra_groups": ()}
        with open(self.root / "daemon.log", "a") as log:
            self.daemon = subprocess.Popen([*command, "-j1"], env=variables, stderr=log, cwd="/", **as_user)
        eventually(lambda: self.daemon.poll() is not None or postfix.is_open(int(self.milter.partition(":")[2])))
        assert self.daemon.poll() is None, (self.root / "daemon.log").read_text()

    def stop_daemon(self):
        if self.daemon:
            self.daemon.terminate()
            self.daemon.wait(90)

    def tick(self, code=0):
        """Do what the timer does. Read mail counts at once."""
        command, variables = self._unit("spamfilter-sync.service")
        settings = [f"{name}={value}" for name, value in variables.items()]
        return self.shell(shlex.join(["env", "-i", *settings, "SPAMFILTER_GRACE_DAYS=0", *command]), code)

    def send(self, to, *messages, login=None):
        with smtplib.SMTP("127.0.0.1", self.port, "client.example.com", timeout=60) as smtp:
            login and smtp.login(login, PASSWORD)
            for raw in messages:
                smtp.sendmail(login or "sender@example.com", to, raw.replace(b"\n", b"\r\n"))
        queues = [self.postfix / "queue" / name for name in ("incoming", "active", "deferred")]
        eventually(lambda: not any(file.is_file() for queue in queues for file in queue.rglob("*")))

    def _unit(self, name):
        text = (self.units / name).read_text()
        variables = dict(shlex.split(each)[0].split("=", 1) for each in re.findall("Environment=(.*)", text))
        return shlex.split(re.search("ExecStart=(.*)", text)[1]), {"PATH": self.environment["PATH"], **variables}

    def _opendmarc(self):
        if not (wrapper := glob("/usr/lib/*/libresolv_wrapper.so*")):
            pytest.skip("needs libresolv-wrapper")
        port, config, names = free_port(), self.root / "opendmarc.conf", self.root / "names"
        names.write_text(_NAMES)
        config.write_text(f"Socket inet:{port}@127.0.0.1\nBackground false\nIgnoreHosts /dev/null\n")
        variables = {"LD_PRELOAD": wrapper[0], "RESOLV_WRAPPER_HOSTS": str(names)}
        process = self._stack.enter_context(subprocess.Popen([program("opendmarc"), "-f", "-c", config], env=variables))
        self._stack.callback(process.kill)
        eventually(lambda: postfix.is_open(port))
        return f"inet:127.0.0.1:{port}"

    def _python(self):
        """The daemon's user may be unable to reach the Python that runs the tests; the system's stands in."""
        for python in (sys.executable, "/usr/bin/python3"):
            call = ["sh", "-c", f"{python} -P -m spamfilter --version"]
            if not subprocess.run(
                call, user=RUN_AS.pw_uid, env=self.environment, cwd="/", capture_output=True
            ).returncode:
                return python
        return pytest.skip("the daemon's user cannot read this installation")


@contextmanager
def mail_server(**options):
    for name in ("dovecot", "sievec", "postfix", "opendmarc", "openssl"):
        program(name)
    if os.geteuid():
        pytest.skip("a mail server is set up by root")
    with tempfile.TemporaryDirectory(prefix="server-") as name, ExitStack() as stack:
        Path(name).chmod(0o755)
        yield MailServer(Path(name), stack, **options)


def held(client, folder, criteria="ALL"):
    client.select_folder(folder)
    return client.search(criteria)
