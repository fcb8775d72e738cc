"""The limit: an aiohttp handler that reads the body and allows. Usage: PORT CERTIFICATE KEY."""

import re
import ssl
import sys

import uvloop
from aiohttp import web

_UID = re.compile(rb'"uid": ?("[^"]*")')
_ALLOWED = b'{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%s,"allowed":true}}'


async def allow(request: web.Request) -> web.Response:
    uid = _UID.search(await request.read())
    return web.Response(body=_ALLOWED % (uid[1] if uid else b'""'), content_type="application/json")


if __name__ == "__main__":
    app, tls = web.Application(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    app.router.add_post("/{route}", allow)
    tls.load_cert_chain(sys.argv[2], sys.argv[3])
    web.run_app(
        app, host="127.0.0.1", port=int(sys.argv[1]), ssl_context=tls, access_log=None, loop=uvloop.new_event_loop()
    )
