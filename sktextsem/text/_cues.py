"""Word lists that settle what the counts of a corpus cannot.

"Thanks in advance." and "Never again." may be equally common and stand in the same
place, so that only their meaning differs. The same holds for "Agent: Sam" and "Product:
Photoshop". The lists are consulted only for text that is repeated like boilerplate, and
never remove anything by themselves.

Each entry is a regular expression for the start of a word, so it covers the word's
other forms. The languages are the main European ones, and a few others.
"""

import re
from collections.abc import Callable, Iterable

import numpy as np


def _finder(words: str, anywhere: str) -> Callable[[Iterable[str]], np.ndarray]:
    """Return a function that marks the texts that have an entry of either list.

    The second list is for scripts in which the start of a word is not marked.
    """
    starts, parts = (
        re.sub(r",\s*", "|", entries.strip()) for entries in (words, anywhere)
    )
    pattern = re.compile(rf"\b(?:{starts})|{parts}".replace(" ", r"\s+"), re.IGNORECASE)
    return lambda texts: np.array([bool(pattern.search(text)) for text in texts], bool)


#: Marks courtesies, and notices about the message itself.
find_courtesies = _finder(
    r"""
    hello, hi\b, hey\b, greetings, good (morning|afternoon|evening|day), regards,
    wishes, cheers, yours (truly|sincerely|faithfully),
    have a \w+ (day|week), kindly,
    thank, thx, grateful, appreciated, in advance,
    (hope|trust) (you|this|all), apolog, sorry (to|for|about), forward to (hear|your),
    let me know, get back to, (reach|contact) me, please (advise|help|assist),
    (any|your) (help|advice|assistance), (your|prompt|quick) (reply|response),
    this (e-?mail|mail|message), sent (from|via|with|using), not reply, confidential,
    recipient, sender, privacy,
    hallo, guten (morgen|tag|abend), gr[uü](ß|ss), dank, im voraus, rückmeldung,
    (ihre|eure) (antwort|hilfe), diese (e-?mail|nachricht), vertraulich,
    bonjour, bonsoir, bonne journée, merci, remerci, cordialement, salutations,
    votre (réponse|retour|aide), ce (message|courriel),
    hola, buen[oa]s (días|tardes), saludo, gracias, agrade[cçz], su (respuesta|ayuda),
    este (mensaje|correo), confidencial,
    olá, bom dia, boa tarde, obrigad, cumprimentos, aguardo, esta mensagem,
    buongiorno, buonasera, grazie, ringrazi, saluti, in attesa, questo messaggio,
    goede(morgen|middag), bedankt, groet, alvast, dit bericht,
    hej, tack, takk, på f[öo]rh[aå]nd, kiitos, dzień dobry, dziękuj, pozdrawiam, děkuj,
    merhaba, teşekkür, iyi (günler|çalışmalar),
    здравствуйте, добрый день, спасибо, благодар, дякую
    """,
    """
    شكر, السلام عليكم, تحية, धन्यवाद, 您好, 你好, 谢谢, 謝謝, 感谢, 感謝, 本邮件,
    お世話, よろしく, 宜しく, ありがと, 안녕하, 감사, 부탁
    """,
)

#: Marks error messages. A plain "error" is not listed, as most disclaimers have it.
find_failures = _finder(
    r"""
    error (\d|code|occurred), an error, failed, could not, couldn.t, unable to, invalid,
    went wrong, try again, timed out, declined, denied, unavailable,
    fehlgeschlagen, fehler(code| aufgetreten), versuchen sie es, ungültig,
    erreur (\d|est survenue), échoué, échec, réessayer,
    no se (ha podido|pudo), inténtelo, não foi possível, tente novamente,
    non riuscit, riprova, mislukt, не удалось
    """,
    "失败, 失敗, 请重试, エラー",
)

#: Marks the labels of fields that ask what a message is about.
find_subject_labels = _finder(
    r"""
    subject, topic, categor, reason, problem, issue, complain, concern, product,
    service, department, rating, (dis)?like, improve, why\b, wrong, worst,
    betreff, thema, kategori, grund, anliegen, produkt, abteilung, warum,
    objet, sujet, catégori, motif, raison, problème, produit, pourquoi,
    asunto, assunto, tema\b, motivo, queja, produto, oggetto, prodotto,
    onderwerp, reden, probleem, ämne, temat, powód, konu, sorun, ürün,
    тема, причина, проблема, категори, продукт
    """,
    "主题, 问题, 原因, 类别, 产品, 件名, 理由, 製品",
)
