"""Reports workloads as running and claims as bound. No kubelet does, and health checks would wait for ever."""

import contextlib
import time

from control_plane import ControlPlane, Refused
from store import Json, is_terminating


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def healthy_status(item: Json) -> Json | None:
    """The status to report, unless the object has it."""
    status, spec, generation = item.get("status", {}), item.get("spec", {}), item["metadata"].get("generation")
    match item["kind"]:
        case "Deployment" | "StatefulSet" if status.get("observedGeneration") != generation:
            counts = ["replicas", "readyReplicas", "availableReplicas", "updatedReplicas"]
            conditions = [
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ]
            ready = dict.fromkeys([*counts, "currentReplicas"], spec["replicas"])
            return ready | {"observedGeneration": generation, "conditions": conditions}
        case "PersistentVolumeClaim" if status.get("phase") != "Bound":
            return {"phase": "Bound", "capacity": spec["resources"]["requests"]}
        case "Service" if spec.get("type") == "LoadBalancer" and not status.get("loadBalancer"):
            return {"loadBalancer": {"ingress": [{"ip": "127.0.0.1"}]}}
        case "Job" if not status:
            conditions = [{"type": kind, "status": "True"} for kind in ("SuccessCriteriaMet", "Complete")]
            return {"succeeded": 1, "startTime": now(), "completionTime": now(), "conditions": conditions}
    return None


def unreported(plane: ControlPlane) -> list[tuple[Json, Json]]:
    return [(it, status) for it in plane.store.all() if not is_terminating(it) and (status := healthy_status(it))]


def report_for_ever(plane: ControlPlane) -> None:
    while True:
        plane.store.wait(lambda: unreported(plane), 3600)
        for item, status in unreported(plane):
            with contextlib.suppress(Refused, OSError):
                plane.patch(item, {"status": status}, "/status")
