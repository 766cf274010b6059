"""The package's names that need the library."""

from ._api import *  # noqa: F403
from ._arrays import Block as Block
from ._errors import *  # noqa: F403
from ._flags import Flag as Flag
from ._kernels import Kernel as Kernel
from ._kernels import Kernels as Kernels
from ._runtime import Runtime as Runtime
from ._tasks import Graph as Graph
from ._tasks import Patch as Patch
from ._tasks import Reducer as Reducer
from ._tasks import Target as Target
from ._values import Use as Use
from ._variables import Grid as Grid
from ._variables import Particles as Particles
from ._variables import Scalar as Scalar
from ._variables import Var as Var
