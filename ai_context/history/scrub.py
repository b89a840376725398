"""Takes purged secrets out of a tree."""

from ai_context.history import trees
from ai_context.history.trees import File, Tree
from ai_context.purged import Secrets
from ai_context.redact import MARK


def tree(secrets: Secrets, files: Tree) -> Tree:
    if not secrets.prints:
        return files
    return {secrets.remove_from_text(path): _file(secrets, path, files[path]) for path in files}


def _file(secrets: Secrets, path: str, file: File) -> File:
    clean = file._replace(data=secrets.remove(file.data))
    if clean != file and (page := trees.page(path, clean)):
        for _, _, fact in list(page.numbered()):
            if fact.text.strip() == MARK:  # it was nothing but the secret
                page.remove(fact.key)
        return file._replace(data=page.text().encode())
    return clean
