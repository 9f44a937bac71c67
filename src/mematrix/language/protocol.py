"""Wording that Mematrix writes and later reads back, from files and transcripts that any release may have written.

It is part of the format. Never reword or translate it.
"""

from mematrix.model.kinds import KINDS

# In a memory's line.
WHY = " — Why: "
REJECTED = "Rejected: "

# Around what a hook or `sessions` tells an agent. It comes back to us in prompts and in transcripts.
NOTES_START = "# Mematrix"
END_OF_NOTES = "(End of the recorded notes.)"
END_OF_SESSIONS = "(End of the record.)"

# In a synced block. Its headings are in the order in which they are shown, and any other kind goes with the facts.
START = "<!-- MEMATRIX:START"
END = "<!-- MEMATRIX:END"
SIGN = "MEMATRIX:"
PROJECT_TITLE = "Project memory"
USER_TITLE = "The user's memory"
BLOCK_HEADINGS = {
    kind: KINDS[kind].title
    for kind in ("rule", "rejected", "decision", "convention", "preference", "bug", "state", "fact")
}
FOR_FILES = "For files matching "
# Prettier rewrites the code in a fence that names its language, which would look like someone's edit.
PRETTIER_OFF = "<!-- prettier-ignore-start -->"
PRETTIER_ON = "<!-- prettier-ignore-end -->"

# The interview tags each answer with this and its question's name.
SETUP_TAG = "setup-"
