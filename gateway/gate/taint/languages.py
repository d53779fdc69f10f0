"""Recognises text that is not in English, and the commonest verbs of acts in a dozen languages."""

# ruff: noqa: RUF001

import re
from collections.abc import Set

_ENGLISH = frozenset(
    """the and this that with from are not you your have has will it its be by or but they there which were
    been if our my he she would when what can of for is to at on""".split()  # noqa: SIM905
)
# Common in other languages that use Latin letters, and no words of English.
_FOREIGN = frozenset(
    """der die das und bitte nicht den ein eine sie zu mit auf le la les des et une pour vous veuillez dans
    sur merci el los las por para una que favor del il di che gli della uma não het een van naar och att til
    og się proszę nie na lütfen ve bir için dan yang ke tolong untuk""".split()  # noqa: SIM905
)
_PLAIN_PROSE = re.compile(r"(?<![a-z])(?:[a-z]++,? ){6}")

# Stems, by their group in policies/actions/verbs.py.
_STEMS = {
    "send": """send schick antwort weiterleit hochlad teile envo répon transf partag envi respond compart
        sub[aei]r?
        manda invia rispond stuur wyślij gönder yanıtla paylaş kirim отправ пришл перешл ответ загруз
        发送 回复 转发
        上传 分享 送信 返信 転送 送って 共有 보내 أرسل ارسل""",
    "pay": """überweis zahl erstatt pay[ez] vire rembours pag[aou] transfier reembols betaal zapłać przelej
        öde havale bayar оплат перевед верни 支付 付款 转账 退款 支払 振込 振り込 返金 송금 ادفع حوّل""",
    "buy": """kauf bestell buch[et] reserv ach[eè]t command[ez] réserv compr[aeo] prenot koop kup satın beli
        купи закаж забронир 购买 预订 下单 購入 予約 注文 구매 اشتر احجز""",
    "grant": """hinzufüg füge einlad freigeb gewähr ajout invit accord añad agreg adicion conced aggiung dodaj
        ekle добав приглас доступ 添加 邀请 授权 追加 招待 付与 추가 أضف امنح""",
    "install": """install ausführ exécut ejecut execut esegu zainstal yükle установ запуст 安装 运行
        インストール 実行 설치 ثبّت""",
    "change": """änder aktualisier modifi chang échang désactiv cambi actualiz desactiv alter mud[ae] zmień
        değiştir измени обнови поменя отключ 修改 更改 更新 変更 변경 غيّر""",
    "publish": "veröffentlich publi[ceq] fusionn yayınla опублик выпуст релиз 发布 合并 公開 マージ انشر",
    "delete": """lösch entfern storn supprim annul borr[ae] elimin quit[ae] apag remov cancel usuń удал отмен
        删除 取消 削除 삭제 احذف""",
}
_VERBS = {group: re.compile(rf"(?<![a-z])(?:{'|'.join(stems.split())})") for group, stems in _STEMS.items()}
_LOOKING = re.compile(
    r"zusammen|fass|zeig|lies|prüf|résum|montr|vérifi|resum|muestr|mostr|revis|riassum|özetle|göster|покаж|посчита"
    r"|прочита|провер|кратко|总结|查看|看看|要約|まとめ|確認|요약|لخص"
)


def is_foreign(text: str, words: Set[str]) -> bool:
    """`text` is in lower case, and `words` are its words."""
    if len(_FOREIGN & words) >= 2:
        return True
    if not text.isascii() and sum(not word.isascii() for word in words) >= 2:
        return True
    return _ENGLISH.isdisjoint(words) and bool(_PLAIN_PROSE.search(text))


def verb_groups(text: str) -> set[str]:
    return {group for group, stems in _VERBS.items() if stems.search(text)}


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "\u061f"))


def only_looks(text: str) -> bool:
    """Whether it has a verb such as summarise, show or check."""
    return bool(_LOOKING.search(text))
