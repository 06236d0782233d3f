"""A mirror of etcd, kept by one watch, so that waiting for an object costs no request."""

import base64
import json
import re
import threading
import urllib.request
import uuid
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

ETCD = "http://127.0.0.1:2379"
REGISTRY = {"key": "/registry/", "range_end": "/registry0"}
# Kubernetes' own bookkeeping, which changes by itself.
UNMIRRORED = ("events", "leases", "masterleases", "ranges")
UID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def name_of(item: Json) -> str:
    """`Kind/namespace/name`, as prunelint prints it."""
    return "/".join(filter(None, (item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"])))


def is_terminating(item: Json) -> bool:
    return "deletionTimestamp" in item["metadata"]


def condition(item: Json, kind: str) -> Json:
    return next((it for it in item.get("status", {}).get("conditions", []) if it["type"] == kind), {})


def encoded(**fields: str) -> Json:
    return {name: base64.b64encode(value.encode()).decode() for name, value in fields.items()}


def call(path: str, body: Json) -> Any:
    return urllib.request.urlopen(f"{ETCD}/v3/{path}", json.dumps(body).encode())


class Store:
    def __init__(self) -> None:
        # Replaced, never changed in place, so that readers need no lock.
        self.by_key: dict[str, Json] = {}
        self.revision = 0
        self.changes = 0
        self.changed = threading.Condition()
        threading.Thread(target=self.watch, daemon=True).start()

    def watch(self) -> None:
        for line in call("watch", {"create_request": encoded(**REGISTRY) | {"start_revision": 1}}):
            by_key, revision, changes = dict(self.by_key), self.revision, self.changes
            for event in json.loads(line).get("result", {}).get("events", []):
                key, revision = base64.b64decode(event["kv"]["key"]).decode(), int(event["kv"]["mod_revision"])
                if key.split("/")[2] in UNMIRRORED:
                    continue
                changes += 1
                if event.get("type") == "DELETE":
                    by_key.pop(key, None)
                else:
                    by_key[key] = json.loads(base64.b64decode(event["kv"]["value"]))
            with self.changed:
                self.by_key, self.revision, self.changes = by_key, revision, changes
                self.changed.notify_all()

    def wait(self, is_done: Callable[[], object], seconds: float) -> bool:
        with self.changed:
            return bool(self.changed.wait_for(is_done, seconds))

    def wait_for_revision(self, revision: str) -> None:
        self.wait(lambda: self.revision >= int(revision), 60)

    def stays_still(self, seconds: float) -> bool:
        changes = self.changes
        return not self.wait(lambda: self.changes != changes, seconds)

    def all(self, *kinds: str) -> list[Json]:
        return [item for item in self.by_key.values() if not kinds or item["kind"] in kinds]

    def latest(self, item: Json) -> Json | None:
        """The same object as it is now, unless it is gone."""
        return next((it for it in self.by_key.values() if it["metadata"]["uid"] == item["metadata"]["uid"]), None)

    def transact(self, operations: list[Json]) -> None:
        with call("kv/txn", {"success": operations}) as answer:
            result = json.load(answer)
        if any(it.get("response_delete_range", {"deleted": 1}).get("deleted") for it in result.get("responses", [])):
            self.wait_for_revision(result["header"]["revision"])

    def erase(self, keys: list[str]) -> None:
        """Past all finalizers."""
        self.transact([{"request_delete_range": encoded(key=key)} for key in keys])

    def erase_events(self) -> None:
        self.transact([{"request_delete_range": encoded(key="/registry/events/", range_end="/registry/events0")}])

    def put(self, by_key: dict[str, Json]) -> None:
        self.transact([{"request_put": encoded(key=key, value=json.dumps(item))} for key, item in by_key.items()])


def with_new_uids(by_key: dict[str, Json]) -> dict[str, Json]:
    """The garbage collector remembers the UIDs that it saw deleted, and would delete their dependents again."""
    new = {item["metadata"]["uid"]: str(uuid.uuid4()) for item in by_key.values()}
    renewed: dict[str, Json] = json.loads(UID.sub(lambda old: new.get(old[0], old[0]), json.dumps(by_key)))
    return renewed
