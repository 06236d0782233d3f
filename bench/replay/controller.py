"""What the replay needs from Flux and from Argo CD."""

from abc import ABC, abstractmethod
from enum import Enum

from control_plane import ControlPlane
from git_server import GitServer
from revisions import Revision
from store import Json


class Order(Enum):
    """Who sees a merge first. Any two owners meet in both orders."""

    PARENTS_FIRST = "parents first"
    CHILDREN_FIRST = "children first"


class Unsettled(Exception):
    """The controllers did not come to rest."""


class Controller(ABC):
    crd_groups: tuple[str, ...]
    owner_kinds: tuple[str, ...]

    def __init__(self, plane: ControlPlane, server: GitServer) -> None:
        self.plane, self.store, self.server = plane, plane.store, server

    @staticmethod
    @abstractmethod
    def bootstrap(revision: Revision) -> list[Json]:
        """The objects that a person applies, from which all others follow."""

    @abstractmethod
    def start(self) -> None: ...

    @abstractmethod
    def reconcile(self, order: Order) -> None:
        """Lets every owner see what the Git server now serves, and returns once nothing more happens."""

    @abstractmethod
    def reset(self) -> None:
        """Called when the cluster has been emptied."""

    @abstractmethod
    def adopt_restored(self) -> None:
        """Called when the cluster has been put back to an earlier state of rest."""

    @abstractmethod
    def sync_by_hand(self, only_new: bool) -> bool:
        """Does what waits for a person, and tells whether there was any."""

    @abstractmethod
    def complaints(self) -> list[str]: ...
