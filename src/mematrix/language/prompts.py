"""Telling what a person wrote from what their client, or a hook, put into a prompt."""

import re

from mematrix.language.protocol import END_OF_NOTES, END_OF_SESSIONS, NOTES_START

# A prompt that opens like this is the client's from start to end, even the lines after a closing tag.
_NOTICES = (
    "<task-notification>",
    "<teammate-message",
    "<subagent_notification>",
    "<hook_prompt",
    "<local-command-",
    "<bash-std",
    "[Request interrupted by user",
    "This session is being continued from",
    "Stop hook feedback:",
)
# Clients wrap what they add to a person's prompt in these tags.
_TAGS = (
    "system-reminder|system_reminder|hook_context|session_context|state_snapshot|environment_context|ide_opened_file"
    "|ide_selection|ide_diagnostics|task-notification|teammate-message|user-prompt-submit-hook|turn_aborted"
    "|subagent_notification|user_shell_command|system_notification"
)
# A tag that is never closed is the client's only at the start of a line. Elsewhere the person is talking about it.
_INJECTED = rf"(?ms)^<({_TAGS})\b[^>\n]*>.*?(?:</\1>|\Z)|<({_TAGS})>(?:(?!<\2>).)*?</\2>"
# What our own hooks and `sessions` print. Some clients send a stop hook's text back as a prompt.
_ENDINGS = f"{re.escape(END_OF_NOTES)}|{re.escape(END_OF_SESSIONS)}"
_OURS = rf"(?ms)^{NOTES_START}(?:(?!^{NOTES_START}).)*?^(?:{_ENDINGS})[^\n]*"


def persons_words(prompt: str) -> str:
    """The prompt without what programs added to it. Empty if it is only a client's notice."""
    if prompt.lstrip().startswith(_NOTICES):
        return ""
    if "<" in prompt:
        prompt = re.sub(_INJECTED, "", prompt)
    if NOTES_START in prompt:
        prompt = re.sub(_OURS, "", prompt)
    return prompt.strip()
