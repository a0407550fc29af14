"""Wrap clean messages in e-mails and forms, as exports have them.

The benchmark and the tests of TextCleaner share this. The cleaner's rules were
developed on `SIMPLE` and `VARIED`. `HELD_OUT` has other wording, layouts and languages,
and is for reporting; the benchmarks page says how far it stayed apart from the
development. All names, firms and addresses are sample text.
"""

import html
import random
import re
from dataclasses import dataclass

FIRST_NAMES = re.findall(
    r"\w+",
    """Ada Ben Chloe Dev Elif Farid Greta Hugo Ines Jon Kira Leo Mina Noor Omar Pia
    Quinn Rosa Sam Tomas Uma Vera Will Xena Yusuf Zoe""",
)
SYLLABLES = re.findall(
    r"\w+", "bar cor dal fen gor hal kin lor mar nes pol ris tan wick"
)
MONTHS = ["January", "March", "April", "May", "June", "August", "October"]


@dataclass(frozen=True)
class Wrappers:
    """The parts of e-mails and forms. An empty string leaves a part out."""

    greetings: list[str]
    openers: list[str]
    closers: list[str]
    signatures: list[str]
    footers: list[str]
    quotes: list[str]
    replies: list[str]
    forms: list[str]
    jobs: list[str]
    firms: list[str]


SIMPLE = Wrappers(
    greetings=["", "Hi,", "Hello,", "Hi team,", "Dear {agent},", "Dear Sir or Madam,"],
    openers=["", "", "", "I hope you are well.", "Sorry to bother you."],
    closers=["", "", "Thanks in advance.", "I look forward to hearing from you."],
    signatures=[
        "",
        "Thanks,\n{first}",
        "Kind regards,\n{first} {last}",
        "Kind regards,\nAccounts team",
        "Best wishes\n{first} {last}\n{job}\n{firm}",
        "{first} {last}\n{job}, {firm}\nTel: {phone}",
        "Regards,\n\n{first} {last} | {job}\n{firm} | {phone} | {email}",
    ],
    footers=[
        "",
        "",
        "Sent from my iPhone",
        "Get Outlook for Android",
        "This e-mail is confidential and intended only for the named recipient. If you "
        "have received it in error, please notify the sender and delete it.",
        "Please consider the environment before printing this email.",
    ],
    quotes=[
        "",
        "",
        "On {day} {month}, Support wrote:\n{marked}",
        "On Tue, {day} {month} 2024 at {time}, {agent} <help@example.com> wrote:\n\n"
        "{marked}",
        "-----Original Message-----\nFrom: Support <help@example.com>\nSent: {day} "
        "{month} 2024 {time}\nTo: {first} {last}\nSubject: Your ticket {number}\n\n"
        "{reply}",
    ],
    replies=[
        "Thank you for contacting us. Please rate our new mobile app.",
        "We have updated our privacy policy.\nRead it on our website.",
        "Your statement for {month} is ready to download.",
        "{other}",
    ],
    forms=[
        "### Describe the problem\n\n{text}\n\n### Steps to reproduce\n\n_No "
        "response_\n\n### App version\n\n4.{day}.1",
        "Name: {first} {last} | Email: {email} | Message: {text} | Newsletter: {yes}",
        "New enquiry from the website\nName: {first} {last}\nPhone: {phone}\n"
        "Your question:\n{text}\nI agree to the terms and conditions: {yes}",
        "<!-- Please search for duplicates first. -->\n**What happened?**\n{text}\n\n"
        "**Checklist**\n- [{tick}] I have read the FAQ\n- [{tick}] I use the latest "
        "release",
    ],
    jobs=["Facilities Manager", "Head of Sales", "Office Administrator", "Director"],
    firms=["Example Ltd", "Sample & Sons", "Placeholder Logistics plc"],
)

VARIED = Wrappers(
    greetings=[
        *["", "", "Good morning,", "Good afternoon {agent},", "Hey there!", "Hiya"],
        *[
            "To whom it may concern:",
            "Dear customer service,",
            "Hello {agent} and team,",
        ],
        *["Sehr geehrte Damen und Herren,", "Bonjour,", "Estimado equipo:", "您好，"],
    ],
    openers=[
        *["", "", "", "", "I trust this message finds you well."],
        *["Apologies for writing again.", "Customer reference: {number}"],
        "{agent} suggested that I write to this address.",
    ],
    closers=[
        *[
            "",
            "",
            "",
            "Any advice would be much appreciated!",
            "Many thanks for your time.",
        ],
        *[
            "Looking forward to your reply.",
            "Vielen Dank im Voraus.",
            "Have a lovely day!",
        ],
        "You can reach me on {phone} during office hours.",
    ],
    signatures=[
        *["", "Cheers, {first}", "Yours faithfully,\n{first} {last} (Ms)", "- {first}"],
        "-- \n{first} {last}\n{job} at {firm}\nm: {phone}\nw: https://www.example.org",
        "Warmly,\n{first}\n\n{firm}\n{day} {last} Street, {town}\nVAT no. {number}",
        "All the best,\n{first} {last}\n{job} • {firm}\nPronouns: they/them",
        "Mit freundlichen Grüßen\n{first} {last}\n{job}\n{firm}\nTelefon {phone}",
        "Bien cordialement,\n{first} {last}\n{job} - {firm}",
        "Un saludo,\n{first} {last}\nTeléfono: {phone}",
        "此致敬礼\n{first} {last}\n电话：{phone}",
    ],
    footers=[
        *["", "", "", "Sent from my Samsung Galaxy smartphone.", "Envoyé de mon iPad"],
        "Sent with a secure mail app",
        "DISCLAIMER: The contents of this message and any attachments may be legally\n"
        "privileged. Any views expressed are the author's own and do not represent\n"
        "those of {firm}. We accept no liability for viruses.",
        "{firm} is registered in England and Wales under number {number}. Registered "
        "office: {day} Market Square, {town}.",
        "Diese Nachricht enthält vertrauliche Informationen. Wenn Sie nicht der "
        "richtige Adressat sind, informieren Sie bitte sofort den Absender.",
        "CAUTION: this mail came from outside the organisation. Do not open links "
        "unless you trust the source.",
        "本邮件含有保密信息，仅供指定收件人使用。如误收，请立即删除。",
    ],
    quotes=[
        *["", "", ""],
        "On {month} {day}, 2023, at {time}, {agent} from Customer Care <\n"
        "care@example.com> wrote:\n\n{marked}",
        "Am {day}.03.2024 um {time} schrieb {agent} <care@example.com>:\n{marked}",
        "Le {day} mars 2024 à {time}, {agent} a écrit :\n{marked}",
        "________________________________\nFrom: Customer Care <care@example.com>\n"
        "Sent: Monday, {month} {day}, 2024 {time}\nTo: {email}\nSubject: RE: case "
        "{number}\n\n{reply}",
        "Von: Kundendienst\nGesendet: {day}.04.2024 {time}\nAn: {first} {last}\n"
        "Betreff: Ihre Anfrage\n\n{reply}",
        "##- Please type your reply above this line -##\n\nYour request ({number}) "
        "has been updated.\n\n{agent} (Help desk)\n{reply}",
    ],
    replies=[
        "Our branches will be closed on the bank holiday.",
        "How did we do? Take our two-minute survey and win a voucher.",
        "Wir haben Ihre Anfrage erhalten und melden uns bald.",
        "{other}",
        "You asked us earlier:\n{other}",
    ],
    forms=[
        "## Summary\n{text}\n\n## Expected behaviour\nN/A\n\n## Environment\n| Item | "
        "Value |\n|---|---|\n| Device | {device} |\n| Build | {number} |\n\n"
        "![screenshot](https://example.com/{number}.png)",
        "Full name: {first} {last}; Town: {town}; Preferred contact: {channel}; "
        "Comments: {text}; Consent to marketing: {yes}",
        "Submitted on {day} {month} 2024 at {time}\nSubmitted values are:\n\nYOUR "
        "NAME\n{first} {last}\n\nHOW CAN WE HELP?\n{text}\n\nHOW DID YOU HEAR ABOUT "
        "US?\n{channel}",
        "From: {first} {last} <{email}>\nSubject: Website contact\n\nMessage Body:\n"
        "{text}\n\n--\nThis mail was sent from a contact form on Example Bank "
        "(https://example.com)",
        "Kontaktformular\nVorname: {first}\nNachname: {last}\nKundennummer: {number}\n"
        "Ihre Nachricht: {text}\nDatenschutz akzeptiert: ja",
        "Ticket #{number} [priority: normal] via {channel}\n{text}\nAssigned to "
        "{agent}. Reply within 24 hours to keep this ticket open.",
        "Nom : {last}\nCourriel : {email}\nVotre demande : {text}\nRappel souhaité : "
        "non",
        "<table><tr><td><b>Customer</b></td><td>{first} {last}</td></tr><tr><td>"
        "<b>Details</b></td><td>{text}</td></tr><tr><td><b>Browser</b></td>"
        "<td>{device}</td></tr></table>",
    ],
    jobs=[
        *["Senior Buyer", "Veterinary nurse", "Chief Financial Officer", "Teacher"],
        *[
            "Regional sales lead",
            "Projektleiterin",
            "Responsable des achats",
            "Architect",
        ],
        *["Warehouse Supervisor", "Freelance photographer", "VP of Engineering"],
    ],
    firms=[
        *["Specimen Foods", "Muster GmbH", "Exemple SARL", "Dummy Dental Practice"],
        *["Anytown Primary School", "Mock Marine Insurance", "Test Timber Co."],
    ],
)


HELD_OUT = Wrappers(
    greetings=[
        *["", "", "Greetings,", "Morning all,", "Dear Mrs {last},", "Hi {agent} -"],
        *[
            "Attn: card services",
            "Good evening.",
            "Geachte heer, mevrouw,",
            "Olá, bom dia!",
        ],
        *[
            "Gentile servizio clienti,",
            "Здравствуйте!",
            "Merhaba {agent},",
            "ご担当者様",
        ],
    ],
    openers=[
        *["", "", "", "", "", "Hope your week is going smoothly!", "Case ID {number}"],
        *[
            "This follows my call with {agent} on {day} {month}.",
            "いつもお世話になっております。",
        ],
        "[EXTERNAL SENDER] Think before you click.",
    ],
    closers=[
        *["", "", "", "", "A prompt response would be most welcome.", "Thx!!"],
        *[
            "Let me know if you require further details.",
            "Alvast bedankt.",
            "Заранее спасибо.",
        ],
        "Grateful for anything you can suggest :)",
    ],
    signatures=[
        *["", "{first}", "Ta,\n{first} x", "Sincerely yours,\nDr {first} {last}, PhD"],
        "Respectfully,\n\n{first} {last}\n{job}\n{firm}\nDirect line {phone}\n{email}",
        "Take care\n{first}\n______________\n{firm} / {town} branch\nFollow us on "
        "social media",
        "{first} {last} | {job} | {firm}\nMy working days are Monday to Thursday",
        "Met vriendelijke groet,\n{first} {last}\n{job} bij {firm}",
        "Cordiali saluti\n{first} {last}\nCell. {phone}",
        "Atenciosamente,\n{first} {last}\n{firm}",
        "С уважением,\n{first} {last}\nтел. {phone}",
        "Saygılarımla,\n{first} {last}\n{job}",
        "よろしくお願いいたします。\n{first} {last}",
    ],
    footers=[
        *[
            "",
            "",
            "",
            "",
            "Typed on a tiny keyboard, please excuse brevity",
            "Inviato da iPhone",
        ],
        *[
            "Virus-free. Checked by www.example.net",
            "Отправлено с мобильного устройства",
        ],
        "NOTICE: Information in this transmission is proprietary to {firm}. "
        "Unauthorised review, copying or distribution is prohibited.\nCalls may be "
        "recorded for training.",
        "We handle personal data as our privacy statement explains: "
        "https://example.org/privacy",
        "Dit bericht is uitsluitend bestemd voor de geadresseerde. Aan de inhoud "
        "kunnen geen rechten worden ontleend.",
        "Esta mensagem pode conter informação sigilosa. Se você a recebeu por engano, "
        "apague-a.",
    ],
    quotes=[
        *["", "", "", "", "{marked}"],
        "On {day}/06/2024 {time}, Card Services wrote:\n{marked}\n>\n> {agent}",
        "Op {day} mei 2024 om {time} heeft {agent} <info@example.com> het volgende "
        "geschreven:\n\n{marked}",
        "Il giorno {day} mag 2024, alle ore {time}, {agent} ha scritto:\n{marked}",
        "вт, {day} мая 2024 г. в {time}, {agent} <info@example.com>:\n{marked}",
        "From: Card Services <info@example.com>\nDate: Friday, {day} {month} 2024 at "
        "{time}\nTo: {first} {last}\nSubject: Re: enquiry {number}\n\n{reply}",
        "De: Atendimento\nEnviado: {day} de maio de 2024 {time}\nPara: {email}\n"
        "Assunto: Protocolo {number}\n\n{reply}",
    ],
    replies=[
        "Refer a friend this summer and you will both earn a bonus.",
        "Scheduled maintenance takes place on Sunday night.\nWe apologise for any "
        "disruption.",
        "Your case was marked as solved. Write back to reopen it.",
        "{other}",
    ],
    forms=[
        "#### Bug description\n{text}\n\n#### Logs\n```\nERROR {number} at "
        "main.js:{day}\n```\n\n#### Platform\n{device}\n\n- [{tick}] I searched the "
        "existing reports",
        "1. Who are you?\n{first} {last}\n2. What do you need?\n{text}\n3. May we "
        "call you?\n{yes}",
        "channel={channel}, agent={agent}, transcript={text}, resolved={yes}",
        "*** Callback request ***\nCaller - {first} {last}\nNumber - {phone}\nNotes - "
        "{text}\nLogged by {agent} at {time}",
        "<h3>Feedback received</h3><ul><li><strong>Sender:</strong> {email}</li><li>"
        "<strong>Remarks:</strong> {text}</li></ul><p><small>Generated automatically "
        "&ndash; do not answer.</small></p>",
        "Naam: {first} {last}\nWoonplaats: {town}\nUw vraag:\n{text}\nKopie "
        "ontvangen: nee",
        "Имя: {first}\nТелефон: {phone}\nСообщение: {text}\nИсточник: форма на сайте",
        "お名前：{first} {last}\nメールアドレス：{email}\nお問い合わせ内容：{text}",
        "Visitor {number} wrote from {town} using {device}\n\n{text}\n\nOpen this "
        "conversation in the dashboard: https://example.com/c/{number}",
    ],
    jobs=[
        *[
            "Payroll Officer",
            "Site foreman",
            "Managing Partner",
            "Librarian",
            "Inkoper",
        ],
        *["Research fellow", "Customer Success Lead", "Pastry chef", "Satış Müdürü"],
    ],
    firms=[
        *[
            "Voorbeeld B.V.",
            "Esempio S.p.A.",
            "Fictional Furniture Inc.",
            "Nonesuch Legal LLP",
        ],
        *["Imaginary Garden Centre", "Exemplo Ltda", "University of Nowhere"],
    ],
)


def as_emails(texts, wrappers, seed=0):
    """Wrap each text in an e-mail. A fifth are HTML, and a fifth have CRLF."""
    rng, w, mails = random.Random(seed), wrappers, []
    for text in texts:
        values = draw_values(rng, w, texts)
        reply = rng.choice(w.replies).format(**values)
        values |= {"reply": reply, "marked": "> " + reply.replace("\n", "\n> ")}
        lists = w.greetings, w.openers, w.closers, w.signatures, w.footers, w.quotes
        greeting, opener, closer, *rest = (
            rng.choice(x).format(**values) for x in lists
        )
        body = rng.choice([" ", "\n\n"]).join(filter(None, [opener, text, closer]))
        mail = "\n\n".join(filter(None, [greeting, body, *rest]))
        mails.append(rng.choice([as_html, with_crlf, str, str, str])(mail))
    return mails


def as_forms(texts, wrappers, seed=0):
    """Put each text in one of the forms."""
    rng = random.Random(seed)
    return [
        rng.choice(wrappers.forms).format(
            text=text, **draw_values(rng, wrappers, texts)
        )
        for text in texts
    ]


def without_line_breaks(texts):
    return [" ".join(text.split()) for text in texts]


def with_crlf(text):
    return text.replace("\n", "\r\n")


def as_html(text):
    paragraphs = (
        html.escape(part).replace("\n", "<br>") for part in text.split("\n\n")
    )
    body = "".join(f'<p class="MsoNormal">{part}<o:p></o:p></p>' for part in paragraphs)
    return f'<div style="font-family:Arial">{body}<br>&nbsp;</div>'


def draw_name(rng):
    return "".join(rng.choices(SYLLABLES, k=3)).title()


def draw_values(rng, wrappers, texts):
    """Draw what fills the slots. `other` is another message, for a quotation."""
    first, last = rng.choice(FIRST_NAMES), draw_name(rng)
    return {
        "first": first,
        "last": last,
        "agent": rng.choice(FIRST_NAMES),
        "town": draw_name(rng),
        "job": rng.choice(wrappers.jobs),
        "firm": rng.choice(wrappers.firms),
        "email": f"{first}.{last}@example.com".lower(),
        "phone": f"+44 20 7946 0{rng.randrange(100, 1000)}",
        "number": rng.randrange(10_000, 100_000),
        "day": rng.randrange(1, 29),
        "month": rng.choice(MONTHS),
        "time": f"{rng.randrange(8, 20)}:{rng.randrange(10, 60)}",
        "yes": rng.choice(["yes", "no"]),
        "tick": rng.choice("x "),
        "device": rng.choice(["Pixel 8", "iPhone 15", "Firefox on Linux", "tablet"]),
        "channel": rng.choice(["e-mail", "telephone", "web chat", "a friend"]),
        "other": rng.choice(texts)[:200],
    }
