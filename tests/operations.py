"""What the tests of unattended operation share."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import dagster as dg

from profilo_pipeline.assets.retraining import retraining


def tick():
    """The schedule's own evaluation: its request for a run, or its reason to skip."""
    data = retraining.evaluate_tick(dg.build_schedule_context(repository_def=_repository()))
    return data.run_requests[0] if data.run_requests else data.skip_message


def _repository():
    from profilo_pipeline.definitions import defs

    return defs.get_repository_def()


def wait_for(condition, timeout_s=600, every_s=0.05):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every_s)
    return result


@contextmanager
def webhook(monkeypatch, statuses=()):
    """Yields the messages that it accepted. It answers with `statuses` first."""
    received, pending = [], list(statuses)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = pending.pop(0) if pending else 200
            if status == 200:
                received.append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("PROFILO_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/hooks/s3cret")
        try:
            yield received
        finally:
            server.shutdown()
