# The public names. `__init__.py` reads this list, and imports each on first use.
from . import pig as pig
from . import reversi as reversi
from . import risk as risk
from .api.align import align as align
from .api.compare import compare as compare
from .api.describe import describe as describe
from .api.exact import exact as exact
from .api.export import export as export
from .api.merge import merge as merge
from .api.plot import plot as plot
from .api.replay import replay as replay
from .api.report import report as report
from .api.runs import runs as runs
from .api.scan import scan as scan
from .api.verify import verify as verify
from .errors import InputError as InputError
from .errors import Interrupted as Interrupted
from .errors import PlayoutError as PlayoutError
from .exploration.learning.learn import learn as learn
from .exploration.search import search as search
from .exploration.sensitivity import sensitivity as sensitivity
from .programs.definition import experiment as experiment
from .programs.definition import match as match
from .results.learned import Learned as Learned
from .results.run import Run as Run
from .results.run import load as load
from .results.search import Search as Search
from .results.sensitivity import Sensitivity as Sensitivity
from .runner import run as run
from .streams.rng import Rng as Rng
from .study.run import run_study as run_study
from .support.tracing import trace as trace
from .tracking.measure import bench as bench

__version__: str
