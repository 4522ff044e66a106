"""Update a folder that the user may also keep files in. A ledger there says which files are ours."""

import shutil
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from os.path import lexists
from pathlib import Path

from ..errors import SynergyError
from .files import atomic, file_digest, read_json, write_json

# Each command has its own ledger, so that none takes another's files for its own. Beside it stands a file
# that the command always writes, by which it knows an old, shared ledger for its own.
BOOKS = {
    "results": "manifest.json",
    "site": "index.html",
    "pages": "pages/sources.json",
    "export": "report.pdf",
}
SHARED_BOOK = ".synergy-files.json"


def book_of(folder: Path, owner: str) -> Path:
    return folder / f".synergy-{owner}.json"


def _listed(book: Path) -> dict[str, list[str]]:
    try:
        listed = read_json(book)
    except FileNotFoundError, NotADirectoryError, ValueError:
        return {}
    return {name: known for name, known in listed.items() if not Path(name).anchor and "../" not in name}


def _shared(folder: Path, owner: str) -> dict[str, list[str]]:
    listed = _listed(folder / SHARED_BOOK)
    return listed if BOOKS.get(owner) in listed else {}


def ledger(folder: Path, owner: str) -> dict[str, list[str]]:
    """The files that `owner` wrote into `folder`, each with the digests that it may have if unedited."""
    return _listed(book_of(folder, owner)) or _shared(folder, owner)


def _respelt(folder: Path, ours: Collection[str], names: Iterable[str]) -> dict[str, str]:
    """From each old name to the new one that is the same file, on a disk that ignores letter case."""
    folded = {name.casefold(): name for name in ours if (folder / name).exists()}
    pairs = ((folded.get(name.casefold()), name) for name in names if name not in ours)
    return {old: new for old, new in pairs if old and _is_same(folder / old, folder / new)}


def _plain_files(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (folder / name).is_file(follow_symlinks=False)]


def _is_same(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def refuse_taken(folder: Path, owner: str, names: Collection[str], inherited: Collection[str] = ()) -> None:
    """Stop if one of `names` in `folder`, or a folder on its way, is taken by something that is not ours."""
    ours = {*ledger(folder, owner), *inherited}
    ours |= set(_respelt(folder, ours, names).values())
    for name in names:
        path = folder / name
        obstacles = [parent for parent in path.parents if lexists(parent) and not parent.is_dir()]
        if lexists(path) and (name not in ours or path.is_symlink() or path.is_dir()):
            obstacles.append(path)
        if obstacles:
            raise SynergyError(f"{obstacles[0]} is in the way, and this command did not write it. Move it.")


def publish(
    staged: Path,
    folder: Path,
    owner: str,
    inherited: Collection[str] = (),
    names: Iterable[str] | None = None,
    earlier: Path | None = None,
) -> Path | None:
    """Copy the files of `staged` (or just `names`) into `folder`, and remove our files that they outdate.

    `inherited` names files of ours that no ledger lists. Those, and any that the user has edited, are
    first copied to a new folder under `earlier`, which is returned.
    """
    if names is None:
        names = [path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()]
    new = {name: file_digest(staged / name) for name in names}
    ours = {name: list[str]() for name in inherited} | ledger(folder, owner)
    respelt = _respelt(folder, ours, new)
    ours = {respelt.get(name, name): known for name, known in ours.items()}
    now = {name: file_digest(folder / name) for name in _plain_files(folder, {*ours, *new})}
    changed = [name for name in new if now.get(name) != new[name]]
    refuse_taken(folder, owner, changed, inherited)
    # A file that happens to be the same in another command's ledger stays that command's.
    others = {name for book in folder.glob(book_of(folder, "*").name) for name in _listed(book)} - ours.keys()
    new = {name: new[name] for name in new if name not in others or name not in now}
    outdated = [name for name in ours if name in now and now[name] != new.get(name)]
    edited = [name for name in outdated if now[name] not in ours[name]]
    kept = keep(folder, {*edited, *inherited}, earlier)
    # Until the last file is in place, either version of each is ours.
    write_json(book_of(folder, owner), ours | {name: [*ours.get(name, []), new[name]] for name in new})
    for name in changed:
        with atomic(folder / name) as scratch:
            shutil.copyfile(staged / name, scratch)
    remove(folder, [name for name in outdated if name not in new])
    write_json(book_of(folder, owner), {name: [new[name]] for name in new})
    if _shared(folder, owner):
        (folder / SHARED_BOOK).unlink()
    return kept


def keep(folder: Path, names: Iterable[str], earlier: Path | None = None) -> Path | None:
    """Copy some files to a new, dated folder under `earlier` (by default `<folder>.earlier`)."""
    names = _plain_files(folder, names)
    if not names:
        return None
    place = (earlier or Path(f"{folder.absolute()}.earlier")) / time.strftime("%Y-%m-%d-%H%M%S")
    while place.exists():
        place = place.with_name(f"{place.name}+")
    for name in names:
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(folder / name, place / name)
    return place


def remove(folder: Path, names: Iterable[str]) -> None:
    """Delete some files, and the folders inside `folder` that this leaves empty."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
