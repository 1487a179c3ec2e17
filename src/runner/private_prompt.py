# Runs a script, or `-m MODULE`, with the prompt from descriptor 7 in sys.argv, which no other process can see.
import sys

# `python -c` would import from the working folder, which may be a stranger's project.
has_own_folder = sys.path[0] == ""
if has_own_folder:
    del sys.path[0]
import os
import runpy

mark, refusal, _, _ = (os.environ.pop("HAIL_PROMPT_" + name) for name in ("MARK", "REFUSAL", "STARTER", "PYTHON"))
with os.fdopen(7, "rb") as source:
    prompt = os.fsdecode(source.read())
sys.argv = [word.replace(mark, prompt) for word in sys.argv[1:]]


def refuse(reason):
    os.write(2, ("\nhail refuses: " + reason + "\n").encode())
    os._exit(125)


def keep_off_command_lines(event, details):
    # Hermes, for one, can pass its arguments on to a container.
    if event in ("os.exec", "os.posix_spawn", "subprocess.Popen") and isinstance(details[1], (list, tuple)):
        if any(isinstance(word, str) and prompt in word for word in details[1]):
            refuse(refusal)


if refusal and prompt:
    sys.addaudithook(keep_off_command_lines)
is_module = sys.argv[0] == "-m"
if has_own_folder:
    sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.realpath(sys.argv[0])))
# A preset's lines for every call. Unlike the job's own, the program may also run without them.
exec(os.environ.pop("HAIL_PROMPT_PRELUDE", ""), {"sys": sys})
# hail puts a job's own Python in the place of the next line.
# FIRST
if is_module:
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
else:
    runpy.run_path(sys.argv[0], run_name="__main__")
