"""Which certificates a peer may present."""

import ssl


def trust_as_go_does(context: ssl.SSLContext) -> None:
    """Any CA in a bundle is an anchor, an intermediate too, and key identifiers are optional.

    That is what kubectl and the API server accept. Python's own defaults differ, and from version to version.
    """
    context.verify_flags = (context.verify_flags | ssl.VERIFY_X509_PARTIAL_CHAIN) & ~ssl.VERIFY_X509_STRICT
