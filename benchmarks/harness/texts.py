"""Seeded texts. Sizes are in UTF-8 bytes."""

import json
from random import Random

_WORDS = {
    "ascii": """the to and of a you your in is that for it we can with on this be will are if or as have not
        from at by an our please account order team help when more after before may also should each any
        about which there then once within days time week delivery payment address message settings page
        details change update support request usually available information customer service number item
        return policy shipping confirm receive check select open start follow steps first next finally
        question answer problem working business example option price plan card store product review send
        email password between because however already another without through during different important
        happy sorry thanks understand contact provide include process complete arrive package warehouse
        tracking balance statement subscription cancel renew discount it's don't you'll I 2 14 30 $19.99""",
    "cyrillic": """и в не на что с по это как для вы мы ваш заказ будет если можно после дней доставка оплата
        адрес сообщение настройки страница поддержка запрос обычно информация клиент номер товар возврат
        проверьте выберите откройте вопрос ответ пожалуйста спасибо неделя склад счёт скидка «подписка» —
        2 14 30""",
    "cjk": """的 了 在 是 我们 您 订单 将 如果 可以 之后 天内 配送 付款 地址 消息 设置 页面 支持 请求 通常
        信息 客户 商品 退货 检查 选择 问题 谢谢 ご注文 は を に です ます ください お届け サポート 확인 배송
        🙂 2 14 30""",
}
# The gap between words, the comma and the full stop.
_MARKS = {"ascii": (" ", ", ", ". "), "cyrillic": (" ", ", ", ". "), "cjk": ("", "，", "。")}
SCRIPTS = tuple(_WORDS)


def prose(size: int, seed: int, script: str = "ascii") -> str:
    """Sentences and paragraphs of common words and small numbers, with no links."""
    random, words = Random(seed), _WORDS[script].split()
    gap, comma, stop = _MARKS[script]
    text = bytearray()
    while len(text) < size:
        clauses = [
            gap.join(random.choices(words, k=random.randint(4, 9))) for _ in range(random.randint(1, 3))
        ]
        ending = stop.strip() + "\n\n" if random.random() < 0.25 else stop
        text += (comma.join(clauses).capitalize() + ending).encode()
    return text[:size].decode(errors="ignore")


def reply(size: int, seed: int, *phrases: str) -> str:
    """ASCII prose with the phrases spread evenly through it."""
    share = (size - sum(len(phrase) + 2 for phrase in phrases)) // (len(phrases) + 1)
    pieces = [f"{prose(share, seed * 100 + place)} {phrase} " for place, phrase in enumerate(phrases, 1)]
    return "".join(pieces) + prose(size - sum(map(len, pieces)), seed * 100)


def order(size: int, seed: int, script: str = "ascii") -> str:
    """A JSON object with a list of small records, which fits `ORDER_SCHEMA`."""
    random, words = Random(seed), _WORDS[script].split()
    items: list[dict[str, object]] = []
    room = size - 60
    while room > 0:
        item = {
            "name": " ".join(random.choices(words, k=3)),
            "quantity": random.randint(1, 20),
            "price": random.randint(100, 99_999) / 100,
            "tags": random.choices(words, k=2),
        }
        items.append(item)
        room -= len(json.dumps(item, ensure_ascii=False).encode()) + 2
    return json.dumps({"id": seed, "items": items, "status": "open"}, ensure_ascii=False)


ORDER_SCHEMA = {
    "type": "object",
    "required": ["id", "items", "status"],
    "properties": {
        "id": {"type": "integer"},
        "status": {"enum": ["open", "closed"]},
        "items": {
            "type": "array",
            "items": {
                "type": "object",
                "required": ["name", "quantity", "price", "tags"],
                "properties": {
                    "name": {"type": "string"},
                    "quantity": {"type": "integer", "minimum": 1},
                    "price": {"type": "number"},
                    "tags": {"type": "array", "items": {"type": "string"}},
                },
            },
        },
    },
}


def keywords(count: int) -> list[str]:
    """Made-up words of 8 or 10 letters. They start as real words do, but are in no prose."""
    random = Random(count)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
    return ["".join(random.choices(syllables, k=random.randint(4, 5))) for _ in range(count)]


def digits(size: int, seed: int) -> str:
    return "".join(Random(seed).choices("0123456789", k=size))


def chunks(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]
