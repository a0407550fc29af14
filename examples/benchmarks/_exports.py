"""Wrap messages as particular products export them, for ``bench_cleaning.py exports``.

Each function takes a message and a ``random.Random``, and returns one cell of an
export. All names, firms and addresses are sample text.
"""

import html
import json
import re
import textwrap

FIRST = re.findall(
    r"\S+",
    """Amelia Rohan Grace Tobias Mei Callum Fatima Will Ingrid Mark Priya Declan Rose
    Kwame Sofia Hugh Yuki Bill Noor Ewan Chloe Andrzej Hope Marcus Leila Owen
    Bianca Tariq Freya Jonas""",
)
LAST = re.findall(
    r"\S+",
    """Okafor Brown Lindqvist Patel Moreau Baker Nakamura O'Neill Haddad Young
    Kowalski Reyes Price Fischer Adeyemi Long McAllister Rossi Chaudhry Banks
    Novak Whitfield Tran Cook Petrov""",
)
FIRMS = [
    "Northgate Joinery Ltd",
    "Bluefin Media",
    "Harlow & Finch LLP",
    "Kestrel Logistics",
]
JOBS = [
    "Office Manager",
    "Senior Developer",
    "Head of Purchasing",
    "Freelance Photographer",
]
AGENTS = ["Sam", "Nadia", "Theo", "Imogen", "Luis"]
MONTHS = re.findall(r"\S+", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")
PHONES = [
    "iPhone 13",
    "iPhone 15 Pro",
    "Samsung Galaxy S22",
    "Google Pixel 7",
    "OnePlus Nord",
]


def person(rng):
    return rng.choice(FIRST), rng.choice(LAST)


def address(first, last, rng):
    host = rng.choice(["example.com", "example.org", "mail.example"])
    return f"{first}.{last}@{host}".lower()


def telephone(rng):
    return f"+44 7700 900{rng.randrange(1000):03}"


def day(rng):
    return f"{rng.randint(1, 28)} {rng.choice(MONTHS)} 2024"


def clock(rng):
    return f"{rng.randrange(24):02}:{rng.randrange(60):02}"


def sometimes(probability, text, rng):
    return text if rng.random() < probability else ""


def paragraphs(*parts):
    return "\n\n".join(part for part in parts if part)


def help_desk(message, rng):
    """A help desk's e-mails, with a gateway's banner and the automatic reply."""
    first, last = person(rng)
    greeting = rng.choice(
        [
            *["Hi,", "Hello there,", "Hi team,", f"Hi {rng.choice(AGENTS)},"],
            *["Good afternoon,", "", "", "To whom it may concern,"],
            *["Dear Sir/Madam,", "Hey"],
        ]
    )
    closing = rng.choice(
        [
            "Thanks,",
            "Many thanks,",
            "Best,",
            "Cheers",
            "Regards",
            "Yours faithfully,",
            "Thank you!",
        ]
    )
    signature = rng.choice(
        [
            f"{closing}\n{first}",
            f"{closing}\n{first} {last}",
            f"{closing}\n\n{first} {last}\n{rng.choice(JOBS)} | {rng.choice(FIRMS)}\n"
            f"M: {telephone(rng)}\nE: {address(first, last, rng)}",
            f"-- \n{first} {last}\n{telephone(rng)}",
            "Get Outlook for Android",
            "Sent from Yahoo Mail on Android",
            "",
        ]
    )
    banner = (
        "CAUTION: This email originated from outside the organisation. Do not "
        "click links or open "
        "attachments unless you recognise the sender."
    )
    receipt = (
        f"On Tue, {day(rng)} at {clock(rng)}, Moneta Support "
        "<help@moneta.example>\nwrote:\n\n"
        f"> Your request ({rng.randint(10000, 99999)}) has been received and is "
        "being reviewed.\n"
        "> To add additional comments, reply to this email."
    )
    return paragraphs(
        sometimes(0.4, banner, rng),
        greeting,
        sometimes(0.12, "I hope you are well.", rng),
        textwrap.fill(message, 72),
        sometimes(0.15, "I look forward to hearing from you.", rng),
        signature,
        sometimes(
            0.08, "Please consider the environment before printing this email.", rng
        ),
        sometimes(0.25, receipt, rng),
    )


def web_form(message, rng):
    """The notification that a website's contact form sends."""
    first, last = person(rng)
    return (
        "You have a new submission from the form Contact us.\n\n"
        f"First name: {first}\nLast name: {last}\nEmail: {address(first, last, rng)}\n"
        f"Phone: {sometimes(0.6, telephone(rng), rng)}\n"
        f"Are you an existing customer?: {rng.choice(['Yes', 'Yes', 'No'])}\n"
        f"How can we help?: {message}\n"
        "I agree to the privacy policy: Checked\n\n---\n\n"
        f"Date: {day(rng)}\nTime: {clock(rng)}\n"
        "Page URL: https://moneta.example/"
        f"{rng.choice(['contact', 'help', 'help/contact'])}\n"
        f"Remote IP: 203.0.113.{rng.randrange(256)}"
    )


def live_chat(message, rng):
    """A chat's transcript, with times, speakers and the agent's stock phrases."""
    agent = rng.choice(AGENTS)
    visitor = rng.choice(
        [f"Visitor {rng.randint(10**6, 10**7)}", " ".join(person(rng))]
    )
    turns = [
        f"*** {visitor} joined the chat ***",
        "Moneta Bot: Welcome to Moneta! Please describe your issue and we will "
        "connect you.",
        sometimes(0.3, f"{visitor}: {rng.choice(['hi', 'Hello', 'hello?'])}", rng),
        f"{visitor}: {message}",
        f"*** {agent} joined the chat ***",
        f"{agent}: "
        + rng.choice(
            [
                f"Hi, my name is {agent}. Let me look into that for you.",
                "Thanks for waiting. One moment while I check.",
                "Sorry to hear that! Could you confirm your date of birth?",
            ]
        ),
        sometimes(0.5, f"{visitor}: {rng.choice(['ok', 'sure', 'thanks'])}", rng),
        f"*** {visitor} left the chat ***",
    ]
    minute = clock(rng)
    return "\n".join(
        f"({minute}:{7 * i + rng.randrange(7):02}) {t}"
        for i, t in enumerate(turns)
        if t
    )


def app_store(message, rng):
    """A review from an app store, with its header and the developer's response."""
    first, last = person(rng)
    stars = rng.randint(1, 5)
    user = rng.choice(
        [f"{first} {last}", f"{first.lower()}{rng.randrange(100)}", "A Google user"]
    )
    response = rng.choice(
        [
            f"Hi {first}, thank you for your review. Please write to "
            "help@moneta.example so that "
            "our team can take a closer look.",
            "We're sorry about your experience. We have passed your feedback on "
            "to the product team.",
        ]
    )
    return paragraphs(
        f"{'★' * stars}{'☆' * (5 - stars)} by {user} on {day(rng)}",
        message,
        f"Version 4.{rng.randrange(12)}.{rng.randrange(4)} · {rng.choice(PHONES)} · "
        + rng.choice(["United Kingdom", "Ireland", "United States", "Australia"]),
        sometimes(0.3, f"{rng.randint(2, 40)} people found this review helpful", rng),
        sometimes(0.4, f"Developer response ({day(rng)}):\n{response}", rng),
    )


def issue_template(message, rng):
    """An issue from a Markdown template, parts of which were not filled in."""
    box = rng.choice("xx ")
    steps = "1. Go to '...'\n2. Click on '....'\n3. See error"
    return paragraphs(
        sometimes(
            0.6,
            "<!-- Please fill in every section, or the issue will be closed. -->",
            rng,
        ),
        f"**Checklist**\n- [{box}] I have searched the existing issues\n"
        f"- [{box}] I am using the latest version",
        f"**What happened?**\n{message}",
        sometimes(0.5, f"**Steps to reproduce**\n{steps}", rng),
        f"**Environment**\n - Device: {rng.choice([*PHONES, '[e.g. iPhone6]'])}\n"
        " - OS: "
        f"{rng.choice(['iOS 17.2', 'Android 14', 'Android 12', '[e.g. iOS8.1]'])}\n"
        f" - App version: 4.{rng.randrange(12)}",
        "**Additional context**\n"
        + rng.choice(
            ["Add any other context about the problem here.", "N/A", "None", ""]
        ),
    )


def german_mail(message, rng):
    """E-mails with German greetings, signatures and legal footers."""
    first, last = person(rng)
    greeting = rng.choice(
        [
            *["Sehr geehrte Damen und Herren,", "Guten Tag,", "Hallo,"],
            *["Liebes Moneta-Team,", "Moin,"],
            *[f"Sehr geehrter Herr {rng.choice(LAST[:4])},", ""],
        ]
    )
    closing = rng.choice(
        ["Mit freundlichen Grüßen", "Viele Grüße", "MfG", "LG", "Danke und Gruß"]
    )
    footer = rng.choice(
        [
            "Von meinem iPhone gesendet",
            "Diese Nachricht wurde von meinem Android Mobiltelefon mit GMX Mail "
            "gesendet.",
            f"{rng.choice(['Lindenstraße', 'Am Markt', 'Goetheweg'])} "
            f"{rng.randint(1, 90)}\n"
            f"{rng.randint(10000, 99999)} "
            f"{rng.choice(['Berlin', 'Köln', 'Bad Honnef', 'Ulm'])}\n"
            f"Tel.: 030 23125 {rng.randrange(1000):03}",
            f"Muster GmbH, Sitz der Gesellschaft: Hamburg, Amtsgericht Hamburg HRB "
            f"{rng.randint(1000, 99999)}\nGeschäftsführer: {' '.join(person(rng))}",
            "",
            "",
        ]
    )
    quoted = (
        f"Am {rng.randint(1, 28)}.{rng.randint(1, 12)}.2024 um {clock(rng)} "
        "schrieb Moneta Service "
        "<service@moneta.example>:\n> Ihr monatlicher Kontoauszug steht zum "
        "Abruf bereit."
    )
    return paragraphs(
        greeting,
        message,
        sometimes(0.2, f"Kundennummer: {rng.randint(10**6, 10**7)}", rng),
        sometimes(0.25, "Vielen Dank im Voraus.", rng),
        f"{closing}\n{first} {last}",
        footer,
        sometimes(0.2, quoted, rng),
    )


def crm_case(message, rng):
    """A case from a CRM system: the e-mail's header and body, and the system's "
    "footer."""
    first, last = person(rng)
    subject = rng.choice(
        ["Question", "Help", "RE: Your Moneta account", "(no subject)", "Enquiry"]
    )
    notice = (
        "The information in this message is intended only for the addressee and "
        "may be legally "
        f"privileged. If you received it by mistake, tell {rng.choice(FIRMS)} and "
        "delete it."
    )
    body = paragraphs(
        rng.choice(
            ["Hello Moneta,", "Morning all,", "Dear Customer Services", "Hiya", ""]
        ),
        message,
        sometimes(0.2, "Any help would be much appreciated.", rng),
        rng.choice(
            ["Warm wishes,", "Sincerely,", "Ta,", "All the best", "Thanks again"]
        )
        + f"\n{first} {sometimes(0.6, last, rng)}",
        sometimes(0.15, "[cid:image001.png@01DA3F5C.8B2E4A10]", rng),
        sometimes(0.2, notice, rng),
        sometimes(
            0.1, "This email has been checked for viruses by antivirus software.", rng
        ),
    )
    return (
        f"From: {first} {last} <{address(first, last, rng)}>\nTo: help@moneta.example\n"
        f"Date: {day(rng)} {clock(rng)}\nSubject: {subject}\n\n{body}\n\n"
        f"ref:_00D4x{rng.randrange(16**5):05x}._500{rng.randrange(16**6):06x}:ref"
    ).replace("\n", "\r\n")


def html_mail(message, rng):
    """E-mails as the HTML that webmail and Outlook write."""
    first, last = person(rng)
    lines = [
        rng.choice(["Hi there,", "Dear Moneta,", "Hello,", "Good evening,"]),
        html.escape(message),
        rng.choice(["Best wishes,", "Thank you,", "Regards,"]),
        f"<b>{first} {last}</b>",
        sometimes(0.3, f"{rng.choice(JOBS)}<br>{html.escape(rng.choice(FIRMS))}", rng),
        sometimes(0.3, f'<a href="tel:{telephone(rng)}">{telephone(rng)}</a>', rng),
    ]
    if rng.random() < 0.5:
        body = "\n".join(
            f'<p class="MsoNormal">{line}<o:p></o:p></p>' for line in lines if line
        )
        return (
            f"<html><head><style>p.MsoNormal {{margin:0}}</style></head>\n"
            f"<body>{body}</body></html>"
        )
    quoted = (
        '<div class="gmail_quote"><div class="gmail_attr">'
        f"On {day(rng)}, Moneta wrote:<br></div><blockquote>"
        "We are updating our terms and conditions next month.</blockquote></div>"
    )
    body = "<div><br></div>".join(f"<div>{line}</div>" for line in lines if line)
    return f'<div dir="ltr">{body}</div>{sometimes(0.4, quoted, rng)}'


def survey(message, rng):
    """A survey's questions and answers, joined into one cell."""
    return "\n".join(
        [
            f"Response ID {rng.randrange(16**8):08X}",
            "Q1. How likely are you to recommend us to a friend?",
            str(rng.randint(0, 10)),
            "Q2. What did you contact us about today?",
            message,
            "Q3. May we follow up with you?",
            rng.choice(["Yes", "No", "No", "(skipped)"]),
            f"Completed in {rng.randint(20, 400)} seconds",
        ]
    )


def messenger(message, rng):
    """A conversation with a bot in a messaging app."""
    name = person(rng)[0]
    turns = [
        sometimes(0.5, f"{name}: {rng.choice(['Hi', 'Hey', 'Good morning'])}", rng),
        f"Moneta: Hello {name} 👋 I'm the virtual assistant. What can I do for you?",
        f"{name}: {message}",
        sometimes(0.15, f"{name}: <Media omitted>", rng),
        "Moneta: I'm transferring you to a colleague. You are number "
        f"{rng.randint(1, 9)} in the queue.",
        sometimes(0.4, "Moneta: This conversation was closed due to inactivity.", rng),
    ]
    stamp = f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/2024, {clock(rng)}"
    return "\n".join(f"{stamp} - {turn}" for turn in turns if turn)


def jira_ticket(message, rng):
    """A ticket in Jira's wiki markup, raised by an agent for a customer."""
    first, last = person(rng)
    return paragraphs(
        f"h3. Customer\n*Name:* {first} {last}\n*Account ID:* "
        f"AC-{rng.randint(10**5, 10**6)}\n"
        f"*Plan:* {rng.choice(['Standard', 'Plus', 'Metal'])}",
        f"h3. Description\n{message}",
        sometimes(0.2, f"!screenshot-{rng.randint(1, 3)}.png|thumbnail!", rng),
        f"----\n_Raised by [~{rng.choice(AGENTS).lower()}] through the service "
        "portal._",
    )


def spanish_form(message, rng):
    """A Spanish contact form, with its data protection notice."""
    first, last = person(rng)
    return (
        f"Nombre y apellidos: {first} {last} {rng.choice(LAST)}\n"
        f"Correo electrónico: {address(first, last, rng)}\n"
        "Provincia: "
        f"{rng.choice(['Madrid', 'Sevilla', 'A Coruña', 'Las Palmas', 'Valencia'])}\n"
        "Mensaje:\n"
        + paragraphs(
            rng.choice(
                [
                    "Hola,",
                    "Buenos días,",
                    "Buenas tardes:",
                    "Estimados señores:",
                    "",
                    "",
                ]
            ),
            message,
            rng.choice(
                ["Gracias.", "Un saludo.", "Muchas gracias de antemano.", "", ""]
            ),
            "--\nEste mensaje se ha enviado desde el formulario de contacto de "
            "Moneta. Puede ejercer "
            "sus derechos de acceso, rectificación y supresión escribiendo a "
            "datos@moneta.example.",
        )
    )


def voicemail(message, rng):
    """A telephone system's notice of a voicemail, with its transcript."""
    first, last = person(rng)
    caller = rng.choice([telephone(rng), f"{last.upper()} {first[0]}", "Withheld"])
    spoken = [
        sometimes(0.5, rng.choice([f"Hi, it's {first}.", "Yeah, hello.", "Um."]), rng),
        message,
        sometimes(0.5, rng.choice(["Call me back. Bye.", "Okay, bye bye."]), rng),
    ]
    return paragraphs(
        f"{sometimes(0.1, 'URGENT ', rng)}Voicemail from {caller} in mailbox "
        f"{rng.choice(['201 (Front desk)', '305 (Cards)', '410 (Out of hours)'])}, "
        f"length 0:{rng.randint(10, 59)}",
        '"' + " ".join(filter(None, spoken)) + '"',
        sometimes(0.7, f"Confidence: {rng.choice(['high', 'medium', 'low'])}", rng),
        rng.choice(
            [
                "Dial *97 to listen, or open the attached recording.",
                f"The recording msg{rng.randrange(9999):04}.wav is kept for 30 days.",
            ]
        ),
        sometimes(0.15, "Your mailbox is almost full.", rng),
    )


def forum_post(message, rng):
    """A post in BBCode, with its author's profile, a quotation and a motto."""
    user = f"{rng.choice(FIRST).lower()}_{rng.choice(LAST)[:3].lower()}"
    rank = rng.choice(["Newbie", "Regular", "Senior Member", "Forum Legend"])
    rules = "Read the sticky thread before you open a new topic."
    motto = rng.choice(
        ["Debt free since 2019", "Not all who wander are lost", "Tea first, then maths"]
    )
    return paragraphs(
        f"[b]{user}[/b] » {day(rng)}, {clock(rng)}\n{rank}\n"
        f"Posts: {rng.randint(1, 4000)} Joined: {rng.choice(MONTHS)} 2021",
        sometimes(0.25, f'[quote="{rng.choice(AGENTS)}"]{rules}[/quote]', rng),
        message + sometimes(0.2, rng.choice([" :?:", " :roll:", " :oops:"]), rng),
        sometimes(
            0.15,
            f"[size=85]Last edited by {user} on {day(rng)}, edited "
            f"{rng.randint(2, 4)} times in total.[/size]",
            rng,
        ),
        sometimes(0.4, f"_________________\n[i]{motto}[/i]", rng),
    )


def social_post(message, rng):
    """A public post as a monitoring tool copies it, with mentions and counts."""
    first, last = person(rng)
    handle = f"@{first}{rng.choice([last[:4], rng.randrange(1000)])}".lower()
    tags = rng.sample(["#moneta", "#fintech", "#fail", "#customerservice"], k=2)
    post = [
        sometimes(0.7, rng.choice(["@MonetaHelp", "@MonetaApp @MonetaHelp"]), rng),
        message,
        sometimes(0.3, " ".join(tags[: rng.randint(1, 2)]), rng),
        sometimes(0.2, f"https://t.example/{rng.randrange(16**8):x}", rng),
    ]
    lines = [
        f"{first} {last} ({handle}) · {rng.randint(1, 23)}h",
        sometimes(0.3, "Replying to @MonetaApp", rng),
        " ".join(filter(None, post)),
        sometimes(0.1, "Translate post", rng),
        f"{rng.randrange(9)} replies {rng.randrange(20)} reposts "
        f"{rng.randrange(90)} likes"
        + sometimes(0.5, f" {rng.randint(10, 999)} views", rng),
    ]
    return "\n".join(filter(None, lines))


def webhook(message, rng):
    """A JSON event, compact or indented, some of whose keys are optional."""
    event = {
        "event": rng.choice(["feedback.created", "feedback.updated"]),
        "id": f"evt_{rng.randrange(16**10):010x}",
        "user": {"name": " ".join(person(rng)), "verified": rng.random() < 0.8},
        "screen": rng.choice(["home", "settings", "inbox", None]),
        "body": message,
        "locale": rng.choice(["en-GB", "en-US", "en-IE"]),
    }
    if rng.random() < 0.4:
        event["labels"] = rng.sample(["beta", "vip", "trial", "shake_to_report"], k=2)
    if rng.random() < 0.2:
        event["retries"] = rng.randint(1, 3)
    return json.dumps(event, ensure_ascii=False, indent=rng.choice([None, None, 2]))


def call_notes(message, rng):
    """A call centre's notes on one line, in each agent's own shorthand."""
    agent = rng.randrange(len(AGENTS))
    opening = ["IB call", "Inbound", "Cust called in", "i/c call", "CALL RECD"][agent]
    check = rng.choice(["DPA passed", "ID&V ok", "security cleared", "DPA passed"])
    verb = rng.choice(["cust says", "cx states", "query:", "caller asks"])
    outcome = rng.choice(
        [
            *["Advised as per KB article", "Escalated to tier 2", "Resolved on call"],
            *[f"Callback booked for {clock(rng)}", "Warm transfer to back office"],
        ]
    )
    notes = [
        opening,
        sometimes(0.85, check, rng),
        f"{verb} {message}",
        outcome,
        sometimes(0.3, "NFA", rng),
        f"{AGENTS[agent]} ext {4400 + agent}",
    ]
    return [" // ", " - ", "; ", " / ", " | "][agent].join(filter(None, notes))


def scanned_letter(message, rng):
    """A letter read by OCR, with addresses, the post room's stamp and misread text."""
    first, last = person(rng)
    street = rng.choice(["Mill Lane", "Station Road", "Orchard Close", "High Street"])
    stamp = f"RECEIVED {day(rng).upper()} POST ROOM"
    for letter, misread in ["O0", "I1", "S5"]:
        stamp = stamp.replace(letter, misread, rng.random() < 0.2)
    return paragraphs(
        sometimes(0.7, stamp, rng),
        f"{rng.randint(1, 120)} {street}\n"
        f"{rng.choice(['Leeds', 'Bath', 'Dundee', 'Milton Keynes', 'Truro'])}\n"
        f"ZZ{rng.randint(1, 30)} {rng.randrange(10)}{first[0]}{last[0]}",
        sometimes(0.8, "Customer Relations\nMoneta Ltd\nPO Box 77", rng),
        rng.choice(["Dear Sirs", "Dear Manager,", "Sir,"]),
        sometimes(0.4, f"Our ref: {last[:2].upper()}/{rng.randint(100, 999)}", rng),
        textwrap.fill(message, rng.randint(45, 70)),
        rng.choice(["Yours truly", "Yours sincerely,"])
        + f"\n{sometimes(0.5, '[signature]', rng)}\n{first[0]}. {last}",
        sometimes(0.2, "Enc.", rng),
        f"Page 1 of {rng.randint(1, 2)}    Batch {rng.randrange(10**6):06}",
    )


# The cleaner's rules were revised with these exports in view.
DEVELOPMENT = [help_desk, web_form, live_chat, app_store, issue_template, german_mail]
# These are for reporting. The benchmarks page says which are no longer a blind test.
HELD_OUT = [crm_case, html_mail, survey, messenger, jira_ticket, spanish_form]
HELD_OUT += [voicemail, forum_post, social_post, webhook, call_notes, scanned_letter]
