# Sourced by the other scripts. `environment NAME EXTRAS` makes .venv-NAME in the checkout and
# installs the project into it, again whenever pyproject.toml has changed.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

find_python() {
    for name in ${PYTHON:-} python3 python3.13 python3.12 python3.11 python; do
        if "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    echo "islm-watch needs Python 3.11 or later; name yours in PYTHON." >&2
    return 1
}

environment() {
    local folder=".venv-$1" python
    if ! cmp -s pyproject.toml "$folder/installed.toml"; then
        echo "Installing into $folder ..." >&2
        python="$(find_python)"
        "$python" -m venv "$folder"
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".${2:-}"
        cp pyproject.toml "$folder/installed.toml"
    fi
    PATH="$PWD/$folder/bin:$PATH"
}
