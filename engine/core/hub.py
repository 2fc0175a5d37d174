"""Files from Hugging Face."""

from pathlib import Path

from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.errors import InputError


def hub_file(
    repository: str, name: str, cancel: CancelToken, *, trouble: str, fix: str, revision: str | None = None
) -> Path:
    """`trouble` and `fix` are the two halves of the message if it cannot be had."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError

    try:
        return Path(cancel.wait_for(lambda: hf_hub_download(repository, name, revision=revision)))
    except Cancelled:
        raise
    except GatedRepoError as error:
        raise InputError(
            f"{repository} is gated. Accept its terms on its page at Hugging Face, and sign in here with "
            "`hf auth login` or HF_TOKEN."
        ) from error
    except Exception as error:  # Each library beneath it has errors of its own.
        raise InputError(f"{trouble} ({type(error).__name__}). {fix}") from error
