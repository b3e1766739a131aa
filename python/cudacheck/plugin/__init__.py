"""The pytest plug-in's options, and the switch. pytest loads this always, so all else is imported only once it is on.

launch    starts pytest anew under the wrapper, which preloads the library
judge     waits for the GPU after each phase of a test, and gives that test its findings
journal   carries a run on in a new process, after a sticky error or a crash
handover  gives that process what other plug-ins would lose
workers   does the same for the workers of xdist
"""

import contextlib
import os
import shlex
from typing import TYPE_CHECKING, Generator, List, Optional
from weakref import WeakKeyDictionary

import pytest

if TYPE_CHECKING:
    from argparse import Namespace

# Set for the pytest that the wrapper starts, and taken away there, so that a pytest inside a test starts its own.
STARTED = "PYTEST_CUDACHECK_STARTED"

# Set where the plug-in has chosen PYTHONHASHSEED, which the tests then do not inherit.
SEEDED = "PYTEST_CUDACHECK_SEEDED"

SETTING_HELP = "the default of --cudacheck: on, off, or the checks"
OFF = ("off", "false", "no", "0")

ONLY_LISTING = (
    "help",
    "version",
    "collectonly",
    "markers",
    "showfixtures",
    "show_fixtures_per_test",
    "setupplan",
    "cacheshow",
)

_flags: "WeakKeyDictionary[pytest.Config, Optional[List[str]]]" = WeakKeyDictionary()


def pytest_addoption(parser: "pytest.Parser") -> None:
    group = parser.getgroup("cudacheck")
    group.addoption(
        "--cudacheck",
        nargs="?",
        const="",
        metavar="CHECKS",
        help="fail each test that causes a CUDA error; CHECKS adds checks such as memcheck, or all",
    )
    group.addoption("--no-cudacheck", dest="cudacheck", action="store_const", const="off", help="switch that off")
    group.addoption(
        "--cudacheck-flags",
        action="append",
        default=[],
        metavar="FLAGS",
        help="more of the flags that `cudacheck --help` lists",
    )
    parser.addini("cudacheck", SETTING_HELP)
    parser.addini("cudacheck_flags", "flags that come before those of --cudacheck-flags", type="args")


def setting(config: "pytest.Config") -> str:
    """In TOML, pytest 9 holds a setting to one type, so each is tried."""
    for kind in None, "bool", "args":
        if kind:
            config._parser.addini("cudacheck", SETTING_HELP, type=kind)
        with contextlib.suppress(TypeError, pytest.UsageError):
            value = config.getini("cudacheck")
            return (",".join(map(str, value)) if isinstance(value, list) else str(value)).strip() or "off"
    raise pytest.UsageError("the setting cudacheck takes on, off, or the checks")


def flags_in_settings(config: "pytest.Config") -> List[str]:
    """A suppression file is found from the file of settings, wherever pytest is started."""
    flags: List[str] = list(config.getini("cudacheck_flags"))
    for index, flag in enumerate(flags):
        name, _, path = flag.partition("=")
        if name == "--suppress" and path and config.inipath:
            flags[index] = f"{name}={config.inipath.parent / path}"
    return flags


def read_flags(config: "pytest.Config", options: "Namespace") -> Optional[List[str]]:
    checks = options.cudacheck or setting(config)
    if options.cudacheck == "" and checks.lower() in OFF:
        checks = "on"
    is_listing = any(getattr(options, name, None) for name in ONLY_LISTING)
    if checks.lower() in OFF or is_listing:
        return None
    if int(pytest.__version__.split(".")[0]) < 7:
        raise pytest.UsageError(f"--cudacheck needs pytest 7 or later, and this is {pytest.__version__}")
    flags = [] if checks.lower() in ("on", "true", "yes", "1") else [f"--checks={checks}"]
    try:
        return [*flags, *flags_in_settings(config), *shlex.split(" ".join(options.cudacheck_flags))]
    except ValueError as error:
        raise pytest.UsageError(f"--cudacheck-flags: {error}") from None


def wrapper_flags(config: "pytest.Config", options: "Namespace") -> Optional[List[str]]:
    """None if the plug-in is off. The first hook to ask decides for the others."""
    if config not in _flags:
        _flags[config] = read_flags(config, options)
    return _flags[config]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: "pytest.Config", parser: "pytest.Parser", args: List[str]
) -> Generator[None, None, None]:
    """This comes before the capturing of output, and before any conftest.py can have used CUDA."""
    options = early_config.known_args_namespace
    if "--cudacheck" in args:  # it has taken the path that follows for its value
        args[:] = ["--cudacheck=" if arg == "--cudacheck" else arg for arg in args]
        again = parser.parse_known_args(args)
        options.cudacheck, options.file_or_dir = again.cudacheck, again.file_or_dir
    flags = wrapper_flags(early_config, options)
    if flags is not None:
        from cudacheck.plugin import handover, launch

        if STARTED in os.environ:
            handover.keep_earlier_output(options)
        elif launch.is_whole_program(early_config):
            launch.become_wrapper(early_config, flags)
        elif "PYTEST_XDIST_WORKER" in os.environ:  # a new worker would erase what the earlier ones have saved
            options.cov_append = True
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: "pytest.Config") -> Optional[int]:
    flags = wrapper_flags(config, config.option)
    if flags is None or STARTED in os.environ or hasattr(config, "workerinput"):
        return None
    from cudacheck.plugin import launch

    return launch.run_wrapper(config, flags)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: "pytest.Config") -> None:
    config.addinivalue_line(
        "markers",
        "cudacheck(expect=RULES, allow=RULES): under --cudacheck, findings that this test must cause, or may. "
        "A rule is a kind of finding, or a line of a suppression file.",
    )
    flags = wrapper_flags(config, config.option)
    if flags is None:
        return
    from cudacheck.plugin import handover, journal, judge, workers

    is_controller = getattr(config.option, "dist", "no") != "no" and config.option.tx
    os.environ.pop(STARTED, None)
    if not is_controller and os.environ.pop(SEEDED, ""):
        del os.environ["PYTHONHASHSEED"]
    own_judge = judge.Judge(config, "--strict-warnings" in flags)
    config.pluginmanager.register(own_judge, "cudacheck-judge")
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(workers.Worker(config, own_judge), "cudacheck-worker")
    elif is_controller:
        config.pluginmanager.register(workers.Controller(config, own_judge), "cudacheck-controller")
    else:
        handover.keep_earlier_output(config.option)
        config.pluginmanager.register(journal.Journal(config, own_judge), "cudacheck-journal")
