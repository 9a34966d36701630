import click

from spamfilter.accounts.outlook import AUTHORITY, access_token
from spamfilter.cli import common


@click.command(hidden=True)
@click.argument("address")
@click.option("--client-id", required=True, metavar="ID", help="Of your application, as registered with Microsoft.")
@click.option("--authority", default=AUTHORITY, envvar="SPAMFILTER_OUTLOOK_AUTHORITY", show_default=True, metavar="URL")
@click.option("--sign-in", is_flag=True, help="Sign in first, in any browser.")
@common.ignored_db_option
def command(address: str, client_id: str, authority: str, sign_in: bool, **_: object) -> None:
    """Print an access token for an Outlook account. It is the password command that `setup` saves for one.

    \b
      spamfilter token me@outlook.com --client-id ID --sign-in
    """
    prompt = (lambda text: click.echo(text, err=True)) if sign_in else None
    click.echo(access_token(address, client_id, authority, prompt))
