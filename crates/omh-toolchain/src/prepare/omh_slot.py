"""Written by omh: makes Python import this slot's code in place of the user's checkout.

An editable install names the checkout in a .pth file or in an import hook. Putting the slot first
on the path would not do, since a module that the slot has removed would still be found.
"""

import os
import sys


def _path(digits: str) -> str:
    return os.fsdecode(bytes.fromhex(digits))


CHECKOUT = _path("@checkout")
TREE = _path("@tree")
KEPT = [_path(digits) for digits in ["@kept"]]
_ARGUMENTS: "list[str]" = getattr(sys, "orig_argv", [])


def _inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def _moved(path: str) -> str:
    if not isinstance(path, str) or not os.path.isabs(path):
        return path
    real = os.path.realpath(path)
    if not _inside(real, CHECKOUT):
        return path
    # An interpreter or an environment may live in the checkout.
    homes = KEPT + [os.path.realpath(home) for home in (sys.prefix, sys.base_prefix)]
    homes = [home for home in homes if not _inside(CHECKOUT, home)]
    rest = real[len(CHECKOUT):]
    if any(_inside(real, home) for home in homes) or "site-packages" in rest.split(os.sep):
        return path
    return TREE + rest


def _move_values(table: "dict[str, str | list[str]]") -> None:
    for name, value in table.items():
        table[name] = [_moved(it) for it in value] if isinstance(value, list) else _moved(value)


def redirect() -> None:
    sys.path[:] = [_moved(entry) for entry in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            _move_values(getattr(module, "MAPPING", {}))
            _move_values(getattr(module, "NAMESPACES", {}))
    for finder in sys.meta_path:  # the editables package, for Hatch and PDM
        _move_values(getattr(finder, "_redirections", {}))


def _own_user_site() -> None:
    """Has pip install into the slot's user site, and keeps the user's real one in sight."""
    import site

    is_venv = sys.prefix != sys.base_prefix
    has_place = {"-t", "--target", "--prefix"} & {it.split("=")[0] for it in _ARGUMENTS}
    os.environ["PIP_USER"] = "0" if is_venv or has_place else "1"
    if site.ENABLE_USER_SITE and site.USER_SITE and site.USER_BASE:
        inside = os.path.relpath(site.USER_SITE, site.USER_BASE)
        known = len(sys.path)
        site.addsitedir(os.path.join(os.path.expanduser("~/.local"), inside))
        # It comes before the system's packages, as it would.
        added, sys.path[known:] = sys.path[known:], []
        system = site.getsitepackages()
        first = next((at for at, it in enumerate(sys.path) if it in system), known)
        sys.path[first:first] = added


def start(own_file: str) -> None:
    """Redirects, then runs the sitecustomize module that omh's own one hides."""
    _own_user_site()
    redirect()
    from importlib.machinery import PathFinder

    own = os.path.dirname(own_file)
    later = sys.path[sys.path.index(own) + 1:] if own in sys.path else []
    later = [it for it in later if not os.path.exists(os.path.join(it, "omh_slot.py"))]
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
