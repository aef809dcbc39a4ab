"""French."""

from supervisor.rules.signs.language import Language

_FAULT = r"(?:erreurs?|problèmes?|bugs?|soucis?)"
_DOES = r"(?:n'|s'|l')?(?:marche|fonctionne|affiche|charge|ouvre|démarre|compile|répond|apparaît|passe|défile)(?:nt)?"

TABLE = Language(
    letters="[a-z]",
    spaced=True,
    supposed=(
        r"(?:si (?:ça|cela|le|la|les|elle)|s'il(?! (?:te|vous) pla)|en cas|assure-toi|pour que|vérifie que) [^,;]*",
        r"gestion des erreurs",
    ),
    gone=(
        r"plus (?:d'|de |aucune? )(?:erreur|problème|bug)s?|(?:plante|n'échoue) plus",
        r"(?:l'erreur|le problème|le bug) a disparu",
    ),
    still=(
        rf"{_DOES} toujours (?:pas|rien)",
        r"toujours (?:cassée?s?|pareil|rien|là(?=\W*$)|en (?:erreur|échec)|(?:une |l')erreur)|^\W*toujours pas",
        rf"même {_FAULT}|l?'?{_FAULT} (?:persiste|est toujours|est revenue?)|(?:plante|échoue) (?:toujours|encore)",
        r"rien (?:n'a|ne|a) changé|(?:n'a|a) (?:rien changé|pas (?:marché|fonctionné|aidé))",
        rf"pas (?:corrigé|résolu|réglé)|{_DOES} pas non plus",
    ),
    follows=(r"maintenant,? (?:j'ai (?:une|cette) erreur|ça plante)|(?:autre|nouvelle) erreur",),
    problem=(
        rf"{_DOES} pas|ne (?:se )?{_DOES} plus|plante|échoue|a échoué|est cassée?|rien ne (?:se passe|s'affiche)",
        r"(?:j'ai|y a|j'obtiens|renvoie) (?:une |un |cette )(?:erreur|bug)",
    ),
    works=(
        r"(?:ça|cela|tout) (?:marche|fonctionne)|c'est (?:bon|corrigé|réglé|résolu)",
        r"^\W*(?:parfait|merci(?! de| d')|nickel|génial)",
    ),
    another=(r"autre (?:problème|bug|chose|souci|sujet)|^\W*par ailleurs",),
    go_on=(r"oui|d accord|s il (?:te|vous) plaît|stp|merci|et|continuez|poursuis|poursuivez|vas y|allez y|fais le",),
    why=(r"pourquoi",),
    diagnoses=(r"le problème (?:est|était|vient)|la cause (?:est|était|racine)|j'ai trouvé le (?:problème|bug)",),
    repeats=(r"(?:correctif|correction|tentative) précédente?|vraie? (?:problème|cause)|autre approche",),
    common="toujours encore marche fonctionne problème erreur même maintenant cela dans pour avec mais quand c'est",
)
