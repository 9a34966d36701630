"""A private Dovecot on loopback, with a certificate of its own."""

import base64
import getpass
import grp
import hmac
import json
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

from imapclient import IMAPClient

from tests.helpers.support import free_port

PROGRAM = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
PASSWORD = 'se"cret \\ word'
_TOKEN_KEY = b"a key for tests alone"
_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl = {ssl}
ssl_cert = <{root}/certificate.pem
ssl_key = <{root}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {root}/oauth2.conf
}}
passdb {{
  driver = passwd-file
  mechanisms = plain
  args = {root}/users/%u
}}
userdb {{
  {userdb}
}}
namespace inbox {{
  inbox = yes
  mailbox Unwanted {{
    auto = create
    special_use = \\Junk
  }}
  mailbox Shredder {{
    auto = create
    special_use = \\Trash
  }}
}}
protocol imap {{
  rawlog_dir = {root}/home/%u
  {capabilities}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, root, capabilities="", tls=True, userdb=""):
        """Dovecot will not serve mail as root, so under root it runs as the users that its package makes."""
        self.root, self.port, self.plain_port = Path(root), free_port(), free_port()
        self.certificate = self.root / "certificate.pem"
        user, login_user = ("dovecot", "dovenull") if os.geteuid() == 0 else (getpass.getuser(),) * 2
        self.root.chmod(0o755)
        (self.root / "home").mkdir()
        shutil.chown(self.root / "home", user)
        (self.root / "users").mkdir()
        self._make_keys()
        group = grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
        static = f"driver = static\n  args = uid={user} gid={group} home={root}/home/%u allow_all_users=yes"
        config = _CONFIG.format(
            userdb=userdb or static,
            root=root,
            user=user,
            login_user=login_user,
            group=group,
            port=self.port if tls else 0,
            plain_port=self.plain_port,
            ssl="yes" if tls else "no",
            capabilities=f"imap_capability = {capabilities}" if capabilities else "",
        )
        (self.root / "dovecot.conf").write_text(config)

    def start(self):
        self._process = subprocess.Popen([PROGRAM, "-F", "-c", self.root / "dovecot.conf"])
        for _ in range(600):
            assert self._process.poll() is None, "Dovecot exited at start"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.plain_port)) == 0 and probe.recv(4):
                    return
            time.sleep(0.05)
        raise AssertionError("Dovecot does not answer")

    def stop(self):
        self._process.terminate()
        self._process.wait(30)

    def kick(self, user):
        """Cut every connection of a user's."""
        doveadm = shutil.which("doveadm")
        subprocess.run([doveadm, "-c", self.root / "dovecot.conf", "kick", user], check=True, capture_output=True)

    def add_user(self, password=PASSWORD, user=""):
        user = user or f"u{os.urandom(4).hex()}@example.org"
        (self.root / "users" / user).write_text(f"{user}:{{PLAIN}}{password}\n", "utf-8")
        return user

    def connect(self, user):
        tls = ssl.create_default_context(cafile=self.certificate)
        client = IMAPClient("127.0.0.1", self.port, ssl_context=tls, timeout=60)
        client.login(user, PASSWORD)
        return client

    def token(self, user):
        now = int(time.time())
        parts = {"alg": "HS256", "typ": "JWT"}, {"sub": user, "iat": now - 60, "nbf": now - 60, "exp": now + 600}
        signed = b".".join(_base64(json.dumps(part).encode()) for part in parts)
        return (signed + b"." + _base64(hmac.digest(_TOKEN_KEY, signed, "sha256"))).decode()

    def sessions(self, user):
        """Return what each of spamfilter's sessions sent after it logged in, oldest first."""
        logs = sorted((self.root / "home" / user).glob("*.in"), key=os.path.getmtime)
        return [text for log in logs if '"spamfilter"' in (text := log.read_text("latin-1"))]

    def _make_keys(self):
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        subprocess.run(["openssl", *request.split(), *files.split()], cwd=self.root, check=True, capture_output=True)
        key = self.root / "keys" / "default" / "HS256" / "default"
        key.parent.mkdir(parents=True)
        key.write_bytes(base64.b64encode(_TOKEN_KEY))
        (self.root / "oauth2.conf").write_text(
            "introspection_mode = local\nusername_attribute = sub\n"
            f"local_validation_key_dict = fs:posix:prefix={self.root}/keys/\n"
        )


def _base64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")
