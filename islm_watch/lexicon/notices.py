"""What pages say when they have no data to show. The frame and the markup catch other languages."""

import re


def _any_of(phrases: str) -> re.Pattern[str]:
    """Phrases between spaced bars; one in an alphabet must start at a word."""
    options = [phrase.strip() for phrase in re.split(r" \| |\n", phrases) if phrase.strip()]
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{'|'.join(options)})", re.IGNORECASE)


OUTAGES = {
    "a bot check": _any_of("""
        just a moment | attention required | checking your browser | are you (?:a )?human
        are you a robot | not a robot | verify(?:ing)? (?:that )?you are (?:a )?human | captcha
        robot check | security check | unusual traffic | press (?:&|and) hold | ddos.protection
        human verification | additional verification | one more step | request blocked
        pardon our interruption | kein roboter | ein mensch sind | pas un robot
        êtes (?:un )?humain | no (?:eres|soy|es) un robot | que eres humano | вы не робот
        人机验证 | 安全验证 | 验证码 | ロボットではあ | 로봇이 아닙
        """),
    "a maintenance page": _any_of("""
        (?<=for )maintenance | under maintenance | scheduled maintenance | maintenance mode
        site maintenance | maintenance in progress | maintenance$ | be (?:right )?back\\b
        back soon | back shortly | under construction | temporarily (?:un|not )available
        temporarily (?:down|closed|offline) | currently unavailable | wartungsarbeiten
        wartungsmodus | wartung$ | en maintenance | maintenance en cours | mantenimiento
        manutenzione | manutenção | onderhoud | underhåll | przerwa techniczna
        prace (?:konserwacyjne|serwisowe) | údržba | bakım | технические работы
        техническое обслуживание | 维护中 | 系统维护 | 网站维护 | 系統維護 | 維護中 | 正在维护
        系统升级 | メンテナンス | 점검 중 | 시스템 점검 | 서비스 점검 | صيانة | bảo trì
        pemeliharaan
        """),
    "an error page": _any_of("""
        (?:couldn.t|could not|failed to|unable to) (?:load|fetch|connect|retrieve)
        nicht geladen werden | impossible de charger | no se (?:pudo|ha podido) cargar
        не удалось загрузить | 加载失败 | 載入失敗 | 読み込めません | 失敗しました | 불러오지 못
        (?<!\\d)(?:error|http|status|fehler|erreur|ошибка)\\W{0,3}(?:code\\W{0,3})?[45]\\d\\d\\b
        ^(?:40[134]|50[023])$ | ^[45]0\\d\\b\\W{0,3}(?:error|page|[-–—:]) | not found | ^error\\W*$
        server error | bad gateway | service unavailable | gateway time.?out | forbidden
        access (?:to this page has been |is )?denied | too many requests | rate limit
        something went wrong | an error (?:has )?occurred | ^oops | could not be (?:found|loaded)
        cannot be found | can.t be found | does(?:n.t| not) exist | database (?:connection|error)
        application error | unexpected error | timed out | timeout occurred | nicht gefunden
        fehler ist aufgetreten | nicht verfügbar | zugriff verweigert | introuvable | non trouvée
        erreur est survenue | indisponible | accès refusé | no encontrada | no disponible
        acceso denegado | non trovata | não encontrada | niet gevonden | nie znaleziono
        nenalezena | bulunamadı | не найдена | недоступ | доступ запрещ | 页面不存在 | 找不到
        出错了 | 服务器错误 | 访问被拒绝 | 系统繁忙 | 見つかりません | エラーが発生 | 찾을 수 없
        오류가 발생 | غير موجودة
        """),
    "a login page": _any_of("""
        ^(?:please )?(?:sign|log) ?(?:in|on)\\b | (?:sign|log) ?in to (?:continue|view|see)
        login required | session (?:has )?expired | must (?:be logged|log) in | ^anmeld
        bitte melden sie sich | ^connexion | connectez-vous | inicia[r]? sesión | ^accedi
        ^inloggen | ^zaloguj | ^вход | войдите | 请登录 | 请先登录 | ^登录 | ^ログイン
        ログインして | ^로그인
        """),
    "a consent page": _any_of("""
        before you continue | we value your privacy
        cookies? (?:are |is )?(?:required|disabled|consent) | (?<!\\w)enable cookies
        cookies (?:must be |to be )?enabled | accept (?:all )?cookies | we use cookies
        your privacy choices | bevor sie (?:fortfahren|zu) | cookies akzeptieren
        wir verwenden cookies | avant de continuer | accepter les cookies | antes de continuar
        aceptar (?:las )?cookies
        """),
    "a parked domain": _any_of("""
        domain (?:name )?(?:is |may be )?for sale | buy this domain
        domain (?:is |has been )?parked | parked (?:free|domain) | domain (?:has )?expired
        account (?:has been )?suspended | welcome to nginx | apache2? \\w* ?default page
        domain (?:steht )?zum verkauf | domain kaufen | domaine est à vendre
        dominio está (?:en|a la) venta | домен продается | 域名出售 | 域名已过期
        """),
    "a page that had not loaded": _any_of("""
        ^loading\\W*$ | ^please wait | enable javascript | requires javascript
        javascript is (?:required|disabled) | wird geladen | ^chargement | ^cargando | ^загрузка
        加载中 | 正在加载 | 正在查询 | 読み込み中 | 로딩 중
        """),
}

NO_ITEMS = _any_of("""
    no (?:\\w+ ){0,3}(?:found|available|yet|today|match|listed|posted|scheduled)
    no (?:results|matches|items) | (?<=there are )no\\b | (?<=there is )no\\b | (?<=have )no\\b
    currently no\\b | ^no \\w+ | nothing (?:\\w+ )?(?:found|here|to show|yet)
    \\b0 (?:results|items|jobs|products|treffer) | is empty | did not match | n.t find any
    keine? \\w+ | aucune? \\w+ | no hay | no se (?:han )?encontra | sin resultados | nessun
    nenhum | geen \\w+ | brak \\w+ | inga \\w+ | žádné | ничего не найдено | нет \\w+ | 暂无 | 暫無
    没有 | 沒有 | 无结果 | ありません | 該当なし | 없습니다
    \\b(?:leer|vide|vací[oa]|vazi[oa]|vuot[oa]|leeg|tomt?|tyhjä|pust[ay]|prázdn\\w|üres|boş|пуст\\w?)\\W*$
    ingen \\w+ | ei (?:\\w+ )?(?:tuloksia|löytynyt|avoimia) | nincs \\w+ | žiadne | niciun
    sonuç yok | немає | нічого не знайдено | δεν (?:βρέθηκ|υπάρχουν) | لا (?:توجد|يوجد) | אין \\w+
    nema \\w+ | không có | tidak ada | ไม่พบ | कोई .{0,30}नहीं
    """)
