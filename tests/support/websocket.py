"""Both ends of a WebSocket: one on a loopback site, and one that goes through a door."""

from urllib.parse import urlsplit

from support.sites import Seen


def serve_websocket(site, answer):
    """`answer` gives the reply to a message, or a code to close with. Returns the list of what was heard."""
    from wsproto import ConnectionType, WSConnection, events

    heard = []

    class Handler(site.RequestHandlerClass):
        def do_GET(self):
            site.seen.append(Seen(self.command, self.path, self.headers, b""))
            self.close_connection = True
            protocol = WSConnection(ConnectionType.SERVER)
            headers = [(name.encode(), value.encode()) for name, value in self.headers.items()]
            protocol.initiate_upgrade_connection(headers, self.path)
            list(protocol.events())
            self.wfile.write(protocol.send(events.AcceptConnection()))
            for message in _received(protocol, self.connection):
                if isinstance(message, events.CloseConnection):
                    return
                heard.append(message)
                reply = answer(message)
                event = events.CloseConnection(reply) if isinstance(reply, int) else events.Message(reply)
                self.wfile.write(protocol.send(event))

    site.RequestHandlerClass = Handler
    return heard


class WebSocket:
    def __init__(self, door, url):
        from wsproto import ConnectionType, WSConnection, events, extensions

        self._events = events
        self._connection, target = door.connect(url)
        self._connection.connect()
        self._protocol = WSConnection(ConnectionType.CLIENT)
        self._received = _received(self._protocol, self._connection.sock)
        self._send(events.Request(urlsplit(url).netloc, target, [extensions.PerMessageDeflate()]))
        answer = next(self._received)
        assert isinstance(answer, events.AcceptConnection), answer

    def send(self, *fragments):
        for number, fragment in enumerate(fragments, 1):
            self._send(self._events.Message(fragment, message_finished=number == len(fragments)))

    def ping(self, payload):
        self._send(self._events.Ping(payload))
        return next(self._received).payload

    def receive(self):
        """A message, or the code and reason of a close."""
        message = next(self._received)
        if isinstance(message, self._events.CloseConnection):
            return message.code, message.reason
        return message

    def close(self):
        self._connection.close()

    def _send(self, event):
        self._connection.sock.sendall(self._protocol.send(event))


def _received(protocol, socket):
    """Whole messages, and other events as they are."""
    pieces = []
    while data := socket.recv(1 << 16):
        protocol.receive_data(data)
        for event in protocol.events():
            if not hasattr(event, "message_finished"):
                yield event
                continue
            pieces.append(event.data)
            if event.message_finished:
                yield "".join(pieces) if isinstance(event.data, str) else b"".join(pieces)
                pieces = []
