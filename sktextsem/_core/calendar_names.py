"""The names of months and weekdays, in lower case, by language.

A name that is also a common noun, such as Turkish "pazar" (market), is left out.
"""

MONTHS = {
    "dutch": """januari februari maart april mei juni juli augustus september oktober
        november december""",
    "english": """january february march april may june july august september october
        november december""",
    "french": """janvier février mars avril mai juin juillet août septembre octobre
        novembre décembre""",
    "german": """januar februar märz april mai juni juli august september oktober
        november dezember""",
    "italian": """gennaio febbraio marzo aprile maggio giugno luglio agosto settembre
        ottobre novembre dicembre""",
    "portuguese": """janeiro fevereiro março abril maio junho julho agosto setembro
        outubro novembro dezembro""",
    "spanish": """enero febrero marzo abril mayo junio julio agosto septiembre octubre
        noviembre diciembre""",
    "turkish": "şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım",
}
WEEKDAYS = {
    "dutch": "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "english": "monday tuesday wednesday thursday friday saturday sunday",
    "french": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "german": "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "italian": "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "portuguese": "sábado domingo",
    "spanish": "lunes martes miércoles jueves viernes sábado domingo",
    "turkish": "pazartesi salı çarşamba perşembe cuma cumartesi",
}
