"""German."""

from supervisor.rules.signs.language import Language

_FAULT = r"(?:fehler(?:meldung)?|problem|bug)"
_DOES = r"(?:funktionier(?:t|en)|geht|klappt|lädt|läuft|startet|öffnet|erscheint|reagiert|kompiliert|scrollt)"
_BAD = r"(?:kaputt|falsch|defekt|fehlgeschlagen|abgestürzt)"

TABLE = Language(
    letters="[a-z]",
    spaced=True,
    supposed=(
        r"(?:falls (?:es|das|der|die|er|sie)|wenn|ob|damit|stelle? sicher,?) [^,;]*",
        r"(?:immer noch|noch immer) (?:etwas |ein bisschen )?zu \w+",
    ),
    gone=(rf"keine?n? {_FAULT}(?:en)? mehr|stürzt nicht mehr ab|{_FAULT} ist (?:weg|verschwunden)|nicht mehr {_BAD}",),
    still=(
        rf"(?:immer ?noch|noch immer|weiterhin|nach wie vor) (?:\w+ ){{0,2}}(?:nichts?|kein\w*|{_BAD}|{_FAULT}|fehl|da"
        rf"|ab|leer)",
        rf"(?:gleiche|selbe|derselbe|dasselbe|dieselbe)[rsn]? {_FAULT}|{_FAULT} (?:besteht|bleibt|ist wieder da)",
        rf"wieder {_BAD}",
        r"nichts? (?:geholfen|gebracht|behoben|gelöst|funktioniert(?=\W*$))|nichts geändert|keine änderung(?=\W*$)",
        rf"{_DOES} auch nicht",
    ),
    follows=(rf"jetzt (?:kommt|bekomme ich) (?:\w+ ){{0,2}}{_FAULT}|(?:andere|neue)[rn]? fehler",),
    problem=(
        rf"{_DOES} (?:\w+ ){{0,3}}nicht|nicht (?:angezeigt|geladen|gespeichert)|{_BAD}|stürzt (?:\w+ ){{0,3}}ab",
        r"schlägt (?:\w+ ){0,2}fehl|(?:bekomme|kommt|gibt|wirft) (?:\w+ ){0,3}fehler(?:meldung)?|passiert nichts",
        r"nichts passiert",
    ),
    works=(
        r"(?:funktioniert|klappt|läuft) (?:es |das )?(?:jetzt|wieder)|jetzt (?:funktioniert|geht|klappt|läuft)'?s?",
        r"hat (?:geklappt|funktioniert|geholfen)|^\W*(?:perfekt|danke|prima|passt)",
    ),
    another=(r"(?:anderes|weiteres|neues) (?:problem|thema)|noch (?:etwas|was) anderes|^\W*außerdem",),
    go_on=(r"ja|bitte|danke|und|jetzt|einfach|(?:mach )?weiter|weitermachen|fortfahren|fahre? fort|mach das|leg los",),
    why=(r"warum|wieso|weshalb",),
    diagnoses=(r"das problem (?:ist|war|liegt)|die ursache|fehler gefunden",),
    repeats=(r"(?:vorherige|letzte)[rn]? (?:fix|korrektur|versuch)|eigentliche (?:problem|ursache)|andere[rn] ansatz",),
    common="immer noch nicht funktioniert fehler jetzt aber wenn eine einen wird sind bitte auch dass",
)
