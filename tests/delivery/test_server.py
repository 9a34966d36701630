"""`setup --server`, and the server that it makes, with the real Postfix, OpenDMARC and Dovecot."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from io import BytesIO

import pytest

from spamfilter.accounts.dovecot import users
from tests.helpers.daemon import program
from tests.helpers.mail_server import RUN_AS, held, mail_server
from tests.helpers.recipes import RECIPES, SIEVE_LEARNING
from tests.helpers.stores import cli
from tests.helpers.support import ROOT, free_port, mail, mails, sent_by

pytestmark = pytest.mark.slow

ANN, BOB, CY = "ann@example.org", "bob@example.org", "cy@example.org"
JUNK = "Unwanted"  # as the server's settings flag it
EARLIER_RELEASE = "e2b61a8"


def learned(server, user):
    status = json.loads(server.shell(f"spamfilter status --format json --user '{user}'"))
    return status["ham"], status["spam"]


def findings(server, code):
    lines = map(json.loads, server.shell("spamfilter doctor --format jsonl", code).splitlines())
    return {each["topic"]: each["text"] for each in lines if each["level"] != "ok"}


def configuration(server):
    folders = server.units, server.root / "etc", server.postfix / "etc"
    files = [*(file for folder in folders for file in folder.glob("*")), *server.dovecot.root.glob("*.[cs][oiv]*")]
    return {file: file.read_bytes() for file in files}


def fill(client, ham=100, spam=100):
    for folder, messages in (("INBOX", mails("ham", ham)), (JUNK, mails("spam", spam))):
        for raw in messages:
            client.append(folder, raw, [b"\\Seen"])


def test_ordinary_use_alone_brings_an_empty_server_to_filing_spam():
    with mail_server() as server:
        clients = {ANN: server.add_user(ANN), BOB: server.add_user(BOB, "mdbox:~/mdbox")}
        server.set_up()
        server.start_daemon()
        clients[CY] = server.add_user(CY)
        assert "files nothing yet" in findings(server, 1)["store"]
        server.send(list(clients), *mails("ham", 70), *mails("spam", 70))
        server.tick()
        for client in clients.values():
            client.add_flags(held(client, "INBOX"), [b"\\Seen"])
            client.move(held(client, "INBOX", "HEADER X-Mailer Bulk"), JUNK)
        server.tick()
        for user, client in clients.items():
            server.send(user, mail("ham", 900), mail("spam", 900))
            assert (len(held(client, "INBOX", "UNSEEN")), len(held(client, JUNK, "UNSEEN"))) == (1, 1)
        assert (server.tick(), learned(server, BOB), findings(server, 0)) == ("", (70, 70), {})
        assert server.shell("spamfilter status").startswith("Each user has a model of their own: 3 of 3")

        # The milter knows no model for an alias, so the timer files that mail. It leaves a user's own alone.
        ann = clients[ANN]
        server.send("info@example.org", mail("spam", 901))
        server.send(ANN, mail("spam", 902), login=BOB)
        assert "filed 1 into Junk" in server.tick()

        # Sent names the correspondents, and OpenDMARC keeps a forger from passing for one.
        ann.create_folder("Sent")
        ann.append("Sent", b"From: ann@example.org\nTo: dee@club.example, eve@bank.example\n\nHello\n")
        server.tick()
        server.send(ANN, *(sent_by(mail("spam", 903), each) for each in ("dee@club.example", "eve@bank.example")))
        assert [len(held(ann, each, f"FROM {name}@")) for each, name in (("INBOX", "dee"), (JUNK, "eve"))] == [1, 1]

        # Bob's mistakes are his own.
        bob = clients[BOB]
        bob.move(held(bob, "INBOX"), JUNK)
        server.tick()
        assert "have the server's keeper run" in findings(server, 1)["held lessons"] + server.shell("spamfilter status")
        assert len(held(bob, "INBOX", "SUBJECT attention")) == 1
        server.shell(f"spamfilter sync dovecot:{BOB} --held accept")
        server.send(CY, mail("ham", 901))
        assert (learned(server, BOB), len(held(clients[CY], "INBOX", "UNSEEN"))) == ((0, 141), 2)


def test_while_the_daemon_is_down_users_send_and_mail_and_drags_catch_up():
    with mail_server() as server:
        fill(ann := server.add_user(ANN))
        server.set_up()
        server.start_daemon()
        server.stop_daemon()
        server.send(ANN, mail("ham", 900), login=ANN)
        server.send(ANN, mail("spam", 900), b"X-Spam-Flag: YES\n" + mail("ham", 901))
        ann.append("INBOX", mail("spam", 901))
        server.tick()
        ann.move(held(ann, "INBOX", "HEADER Message-ID s901"), JUNK)
        assert "learned 0 ham and 1 spam" in server.tick()
        assert (len(held(ann, "INBOX", "UNSEEN")), len(held(ann, JUNK, "UNSEEN"))) == (2, 2)
        assert "is not running" in findings(server, 2)["daemon"]
        server.set_up("--shared --yes")
        assert learned(server, "") == (100, 101), "what the timer filed is no lesson for a new model either"


def test_it_refuses_what_it_would_break():
    with mail_server() as server:
        (unit := server.units / "spamfilter.service").write_text("[Service]\nRuntimeDirectory=spamfilter\n")
        assert "would drop RuntimeDirectory=" in server.set_up(code=1)
        unit.unlink()
        server.shell(f"postconf -e 'ours = inet:{server.milter}' 'smtpd_milters = $ours'")
        assert "through a variable" in server.set_up(code=1)
        server.shell("postconf -e smtpd_milters= virtual_transport=virtual")
        assert "does not hand mail to Dovecot" in server.set_up(code=1)


def test_it_shows_its_changes_makes_them_when_told_and_takes_them_back():
    with mail_server(earlier_milter=True) as server:
        fill(server.add_user(ANN))
        config = server.dovecot.root / "dovecot.conf"
        config.write_text(config.read_text() + "mail_plugins = $mail_plugins zlib\n")
        server.shell("postconf -e 'non_smtpd_milters = $smtpd_milters'")
        before, milters = configuration(server), server.shell("postconf -h smtpd_milters non_smtpd_milters")
        said = server.set_up("")
        assert ("+ExecStart=" in said, "+smtpd_milters = " in said, configuration(server)) == (True, True, before)
        server.shell(
            f"umask 077; spamfilter setup --server --db {server.store} --run-as nobody --milter {server.milter}",
            stdin=b"y\n",
        )
        server.start_daemon()
        assert server.shell("doveconf -f protocol=lmtp -h mail_plugins").split() == ["zlib", "sieve"]
        assert server.milter not in server.shell("postconf -x non_smtpd_milters")
        assert re.fullmatch(rf"inet:\S+ {{ inet:{server.milter}, .*\n", server.shell("postconf -h smtpd_milters"))
        assert (learned(server, ANN), server.store.stat().st_uid) == ((100, 100), RUN_AS.pw_uid)
        assert {file.stat().st_uid for file in server.store.parent.iterdir()} == {RUN_AS.pw_uid}
        subprocess.run([program("systemd-analyze"), "verify", *server.units.iterdir()], check=True)
        after = {file: text for file, text in configuration(server).items() if file.suffix != ".svbin"}
        assert not re.search("It would (write|change)", server.shell("spamfilter setup --server --yes"))
        assert after.items() <= configuration(server).items()
        server.shell("spamfilter setup --server --undo --yes")
        assert server.shell("postconf -h smtpd_milters non_smtpd_milters") == milters
        assert [file.name for file in configuration(server).keys() - before.keys()] == ["config.toml"]
        assert (
            configuration(server)[server.dovecot.root / "dovecot.conf"] == before[server.dovecot.root / "dovecot.conf"]
        )
        assert "disable --now spamfilter.service" in (server.root / "systemctl").read_text()


def test_the_steps_by_hand_have_the_files_that_setup_writes():
    with mail_server() as server:
        config = server.dovecot.root / "dovecot.conf"
        config.write_text(config.read_text().replace("Unwanted", "Junk"))
        server.set_up()
        usual = {
            f"{server.python} ": "/opt/spamfilter/bin/python3 ",
            f"{server.root}/var": "/var/lib/spamfilter",
            f"{server.root}/etc": "/etc/spamfilter",
            f"{server.root}/dovecot/s": "/etc/dovecot/s",
            server.milter: "127.0.0.1:7830",
            "nobody": "spamfilter",
        }
        written = {file.name: text.decode() for file, text in configuration(server).items() if file.suffix != ".svbin"}
        for name in [
            "config.toml",
            "spamfilter.conf",
            "spamfilter.sieve",
            *(f.name for f in server.units.iterdir()),
        ]:
            text = re.sub(r"Environment=(CONFIG_FILE|PYTHONPATH).*\n", "", written[name])
            for ours, theirs in usual.items():
                text = text.replace(ours, theirs)
            assert text == (RECIPES / name).read_text()


def test_doctor_proves_the_path():
    with mail_server() as server:
        fill(server.add_user(ANN), ham=0)
        server.set_up()
        server.start_daemon()
        assert list(findings(server, 1)) == ["verdicts", "real mail"]
        *others, ours = re.findall(r"\{.*?\}|\S+", server.shell("postconf -h smtpd_milters"))
        server.shell(f"postconf -e 'smtpd_milters = {' '.join([ours, *others])}' && sleep 1 && postfix reload")
        server.send(ANN, *mails("ham", 5))
        assert list(findings(server, 1)) == ["milters", "DMARC", "real mail"]
        os.chown(server.store, 0, 0)
        assert "does not own the store" in findings(server, 2)["daemon"]
        server.set_up()
        assert "daemon" not in findings(server, 1)
        (server.dovecot.root / "spamfilter.conf").unlink()
        assert "stays in the inbox" in findings(server, 2)["filing"]
        server.store.write_bytes(b"nonsense" * 99)
        assert "could not score a probe" in findings(server, 2)["daemon"]


def test_an_unreadable_mailbox_is_named_and_skipped_and_system_users_get_their_own_verdicts():
    with mail_server() as server:
        config = server.dovecot.root / "dovecot.conf"
        config.write_text(config.read_text() + "auth_username_format = %n\n")
        server.shell("doveadm reload")
        clients = [server.add_user(name) for name in ("ann", "bob")]
        for client in clients:
            fill(client)
        (server.dovecot.root / "home/ann/Maildir").chmod(0)
        assert "Permission denied" in server.set_up(code=1)
        assert "skipped the mail of 1 of 2 users: ann" in server.tick(code=1)
        assert "1 of 2 users: ann" in findings(server, 2)["account server"]
        server.start_daemon()
        server.send(BOB, mail("spam", 900))
        assert len(held(clients[1], JUNK, "UNSEEN")) == 1
        (row,) = map(json.loads, server.shell("spamfilter history --format jsonl").splitlines())
        assert "Moved it out of Junk" in server.shell(f"spamfilter learn --ham --id {row['id']}")


def test_users_of_a_static_database_are_found_by_their_folders(hosted, monkeypatch):
    if os.geteuid():
        pytest.skip("only root can open the mailboxes")
    monkeypatch.setenv("CONFIG_FILE", str(hosted.server.root / "dovecot.conf"))
    assert hosted.user in users()


def test_the_systems_own_accounts_are_no_users(monkeypatch):
    with mail_server() as server:
        server.add_user("news")  # a virtual user, named as one of the system's
        with open(server.dovecot.root / "dovecot.conf", "a") as config:
            config.write("userdb {\n  driver = passwd\n}\n")
        assert "postfix" in server.shell("doveadm reload && sleep 1 && doveadm user '*'").split()
        monkeypatch.setenv("CONFIG_FILE", server.environment["CONFIG_FILE"])
        assert {"news", "postfix", "nobody"} & set(users()) == {"news"}


def test_with_one_model_for_all_and_a_folder_for_unsure_mail():
    with mail_server() as server:
        fill(server.add_user(ANN))
        bob = server.add_user(BOB)
        server.set_up("--shared --unsure Maybe --yes")
        server.start_daemon()
        server.send(BOB, mail("spam", 900))
        assert (learned(server, ""), len(held(bob, JUNK)), server.tick()) == ((100, 100), 1, "")
        assert server.dovecot.connect(BOB).folder_exists("Maybe")


def test_what_root_makes_in_the_daemons_folder_is_the_daemons(tree, db):
    if os.geteuid():
        pytest.skip("needs root")
    (folder := db.with_name("state")).mkdir()
    os.chown(folder, RUN_AS.pw_uid, RUN_AS.pw_gid)
    tree.deliver("Junk", mail("spam", 1))
    tree.deliver("INBOX", mail("ham", 1), read=True)
    tree.deliver("INBOX", mail("ham", 2))
    cli("sync", tree.root, "--move", "--db", folder / "store.db")
    cli("backup", folder / "old.backup", "--db", folder / "store.db")
    assert {file.stat().st_uid for file in folder.iterdir()} == {RUN_AS.pw_uid}


def test_the_upgrade_from_an_earlier_release_and_the_way_back():
    def follow(recipe, installed):
        """Run a recipe, in which pip installs the code at that path."""
        server.script("pip", f"ln -sfn {installed} {server.root}/opt/current")
        text = (RECIPES / recipe).read_text().replace("/opt/spamfilter/bin/pip", "pip")
        text = text.replace("/var/lib/spamfilter", str(server.store.parent)).replace("spamfilter: ", "nobody: ")
        server.stop_daemon()
        server.shell(text)
        server.start_daemon()

    archive = subprocess.run(
        ["git", "-C", ROOT, "archive", EARLIER_RELEASE, "spamfilter", "examples"], capture_output=True
    )
    if archive.returncode:
        pytest.skip("needs the project's git history")
    with mail_server(earlier_milter=True) as server:
        with tarfile.open(fileobj=BytesIO(archive.stdout)) as tar:
            tar.extraction_filter = getattr(tarfile, "data_filter", None)  # Debian's 3.11.2 has no filters
            tar.extractall(earlier := server.root / "earlier")
        (server.root / "opt").mkdir()
        (server.root / "opt/current").symlink_to(earlier)
        server.environment["PYTHONPATH"] = server.environment["PYTHONPATH"].replace(
            str(ROOT), f"{server.root}/opt/current", 1
        )
        ann, spamd = install_as_the_earlier_docs_said(server)
        server.start_daemon()
        server.send(ANN, mail("spam", 900))
        assert len(held(ann, "Junk")) == 1

        follow("upgrade.sh", ROOT)
        assert f"--per-user --spamd {spamd} --allow-tell" in (server.units / "spamfilter.service").read_text()
        server.send(ANN, mail("ham", 900), mail("spam", 901))
        server.tick()
        ann.move(held(ann, "INBOX"), "Junk")
        assert (learned(server, ANN), server.tick(), learned(server, ANN)) == ((0, 1), "", (0, 1)), "it counts once"
        server.send("info@example.org", sent_by(mail("ham", 901), "ads@shop.example"))
        server.shell(f"spamfilter rules block ads@shop.example --user {ANN}")
        assert ("filed 1" in server.tick(), learned(server, ANN)) == (True, (0, 1)), "our own filing is no drag"

        follow("go-back.sh", earlier)
        before = len(held(ann, "Junk"))
        server.send(ANN, mail("spam", 902))
        assert len(held(ann, "Junk")) == before + 1
        assert '"ham": 60' in server.shell(f"spamfilter status --format json --db {server.store}")


def install_as_the_earlier_docs_said(server):
    spamd, sieve, config = (
        f"127.0.0.1:{free_port()}",
        server.dovecot.root / "sieve",
        server.dovecot.root / "dovecot.conf",
    )
    places = {
        "/etc/dovecot/sieve": str(sieve),
        "-p 783": f"-p {spamd.partition(':')[2]}",
        "127.0.0.1:783 ": f"{spamd} ",
        "127.0.0.1:7830": server.milter,
        "/usr/local/bin": f"{server.root}/bin",
        "/var/lib/spamfilter": str(server.store.parent),
        "User=spamfilter": f"User=nobody\nEnvironment=PYTHONPATH={server.environment['PYTHONPATH']}",
    }
    for file in shutil.copytree(SIEVE_LEARNING, sieve).iterdir():
        for old, new in places.items():
            file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    shutil.move(sieve / "spamfilter.service", server.units)
    shutil.copy(RECIPES / "spamfilter.sieve", sieve / "junk.sieve")
    filing = "protocol lmtp {\n  mail_plugins = $mail_plugins sieve\n}\n"
    filing += f"plugin {{\n  sieve_before = {sieve}/junk.sieve\n}}\n"
    config.write_text(
        config.read_text().replace("Unwanted", "Junk") + filing + (sieve / "dovecot-learning.conf").read_text()
    )
    server.shell(f"doveadm reload && sievec {sieve}/junk.sieve && sievec {sieve}/learn.sieve")
    (server.root / "etc").mkdir()
    (server.root / "etc/config.toml").touch()
    for label in ("ham", "spam"):
        box = b"".join(b"From a@example.com Tue Mar  4 09:00:00 2025\n%s\n" % raw for raw in mails(label, 60))
        server.shell(
            f"spamfilter learn --{label} --db {server.store} && chown -R nobody: {server.store.parent}", stdin=box
        )
    return server.add_user(ANN), spamd
