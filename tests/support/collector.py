"""An OTLP collector on loopback, which decodes the real protobuf."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(holder):
    return {pair.key: _plain(pair.value) for pair in holder.attributes}


def _plain(value):
    kind = value.WhichOneof("value")
    return list(map(_plain, value.array_value.values)) if kind == "array_value" else getattr(value, kind)


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.spans, self.records, self.resources, self.headers, self.bytes = [], [], [], [], b""
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def span(self, name):
        [found] = [span for span in self.spans if span.name == name]
        return found


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, collector = self.rfile.read(int(self.headers["content-length"])), self.server
        collector.bytes += body
        collector.headers.append(self.headers)
        if self.path == "/v1/traces":
            for each in ExportTraceServiceRequest.FromString(body).resource_spans:
                collector.resources.append(attributes(each.resource))
                collector.spans += [span for scope in each.scope_spans for span in scope.spans]
        elif self.path == "/v1/logs":
            for each in ExportLogsServiceRequest.FromString(body).resource_logs:
                collector.records += [record for scope in each.scope_logs for record in scope.log_records]
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
