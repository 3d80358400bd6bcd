"""What a failing server or a wrong encoding leaves in a page."""

import re

SERVER_ERROR = re.compile(
    r"fatal error|parse error|uncaught (?:\w+ )?(?:exception|error)|stack ?trace|traceback \(most"
    r"|unhandled exception|internal server error|server error in|error occurred while processing"
    r"|sqlstate\[|\bora-\d{5}|maximum execution time|allowed memory size|too many connections"
    r"|\b(?:java|javax|system)\.[\w.]+exception|template error|liquid error",
    re.IGNORECASE,
)

# UTF-8 read as a one-byte code, a lost character, an escape shown as text, or a script's blank.
GARBLED = re.compile(
    r"[ÂÃÄÅÐÑ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€|[ã-é][\x80-\xbf‚ƒ„…†‡ˆ‰Š‹Œ‘’“”•–—˜™š›œŸ]{2}"
    r"|[\ufffd\ue000-\uf8ff]|\w\?\w|\?{3}|&(?:\w{2,8}|#x?\w{2,5});|\\u[0-9a-f]{4}|%[0-9A-F]{2}"
    r"|</?[a-z]+>|\[object Object\]|\bundefined\b|\{\{|\$\{"
)

# "No connection" is worded like "no results".
MACHINERY = re.compile(
    r"conne[cx]|conexi|conexão|verbind|połącz|соединен|接続|连接|連線|연결|serve(?:r|ur)|servidor|сервер"
    r"|サーバ|服务器|서버|database|datenbank|base de d|申し訳",
    re.IGNORECASE,
)
