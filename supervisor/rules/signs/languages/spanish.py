"""Spanish."""

from supervisor.rules.signs.language import Language

_FAULT = r"(?:error(?:es)?|problemas?|fallos?)"
_DOES = r"(?:funciona|carga|aparece|abre|arranca|compila|muestra|responde|sirve|anda|guarda|actualiza|pasa|sale|ve)n?"

TABLE = Language(
    letters="[a-z]",
    spaced=True,
    supposed=(r"(?:si (?:no |algo |sigue |falla|hay |da )|en caso de|asegúrate|para que )[^,;]*", r"manejo de errores"),
    gone=(rf"ya no (?:falla|(?:da|hay|sale|aparece) (?:el |ningún )?{_FAULT})|el {_FAULT} (?:desapareció|se fue)",),
    still=(
        r"(?:sigue|siguen|sigo|continúa) (?:sin|fallando|igual|rot[oa]s?|mal|pasando|dando|saliendo|apareciendo|viendo"
        r"|ahí)",
        rf"(?:todavía|aún) (?:no (?:se |me )?{_DOES}|falla|da error|está (?:rot[oa]|mal))|tampoco funcion[aó]",
        rf"mismo {_FAULT}|{_FAULT} (?:persiste|sigue|continúa)|no (?:se |lo )?(?:arregló|solucionó|resolvió|funcionó)",
        r"no (?:ha cambiado|cambió) nada|nada (?:ha cambiado|cambió)|vuelve a fallar|falla (?:otra vez|de nuevo)",
    ),
    follows=(r"ahora (?:me )?(?:falla|(?:da|sale) (?:un |este |otro )?error)|otro error",),
    problem=(
        rf"no (?:se |me )?{_DOES}|fallan?|está (?:rot[oa]|mal|fallando)|se (?:cuelga|rompe|rompió|bloquea)",
        r"(?:da|sale|hay|tengo|aparece|lanza) (?:un |este |el )?(?:error|fallo)|dejó de funcionar",
    ),
    works=(
        r"(?:ya|ahora(?: sí)?) funciona|funciona (?:bien|ahora|perfect\w+)|funcionó",
        r"^\W*(?:perfecto|genial|gracias|arreglado|solucionado)",
    ),
    another=(r"otro (?:problema|fallo|bug|tema)|otra cosa|^\W*además",),
    go_on=(
        r"sí|vale|dale|por favor|gracias|y|ahora|continúa|continuar|sigue(?: adelante| así)?|adelante|hazlo|procede",
    ),
    why=(r"por qué",),
    diagnoses=(r"el problema (?:es|era|está)|la causa (?:es|era|raíz)|encontré el (?:problema|error)",),
    repeats=(r"(?:arreglo|corrección|intento) anterior|(?:problema|causa) real|otro enfoque",),
    common="sigue todavía funciona problema mismo ahora esto esta este pero para cuando porque falla",
)
