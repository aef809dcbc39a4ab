"""Portuguese."""

from supervisor.rules.signs.language import Language

_FAULT = r"(?:erros?|problemas?|falhas?)"
_DOES = (
    r"(?:(?:está|tá) )?(?:funciona|carrega|aparece|abre|inicia|compila|mostra|responde|roda|salva|atualiza|passa)(?:m"
    r"|ndo)?"
)

TABLE = Language(
    letters="[a-z]",
    spaced=True,
    supposed=(
        r"(?:se (?:não|ainda|falhar|der|houver)|em caso de|garanta|certifique|para que) [^,;]*",
        r"tratamento de erros?",
    ),
    gone=(
        rf"não (?:dá|tem|há|aparece) mais (?:o )?{_FAULT}|não (?:falha|trava|quebra) mais",
        rf"o {_FAULT} (?:sumiu|desapareceu)",
    ),
    still=(
        r"continuam? (?:sem|com (?:o )?(?:erro|problema)|dando|falhando|igual|quebrad[oa]|errad[oa]|travando|não"
        r"|na mesma)",
        rf"ainda (?:não {_DOES}|falha|(?:dá|com|tem) (?:o )?erro|(?:está|tá) (?:quebrad[oa]|errad[oa]|dando|falhando"
        rf"|com erro))",
        rf"mesmo {_FAULT}|{_FAULT} (?:persiste|continua|voltou)|não (?:resolveu|funcionou|adiantou|corrigiu|deu certo)",
        r"nada mudou|não mudou nada|(?:falhou|erro) (?:de novo|novamente)",
    ),
    follows=(r"agora (?:falha|(?:dá|deu|aparece) (?:um |este |esse |outro )?erro)|outro erro",),
    problem=(
        rf"não {_DOES}|falhou|falhando|quebrou|travou|travando|(?:está|tá) (?:quebrad[oa]|errad[oa])",
        r"(?:dá|deu|dando|tem|aparece|recebo) (?:um |este |esse |o )?erro|parou de funcionar",
    ),
    works=(
        r"agora (?:funciona|foi|sim)|funcionou|deu certo|(?:está|tá) funcionando",
        r"^\W*(?:perfeito|ótimo|obrigad[oa]|valeu|resolvido|resolveu)",
    ),
    another=(r"outro (?:problema|bug|assunto)|outra coisa|^\W*além disso",),
    go_on=(
        r"sim|por favor|obrigad[oa]|e|agora|(?:pode )?(?:continuar|seguir)|continua|prossiga|(?:siga|vai) em frente",
    ),
    why=(r"por que",),
    diagnoses=(r"o problema (?:é|era|está)|a causa (?:é|era|raiz)|encontrei o (?:problema|erro)",),
    repeats=(r"(?:correção|tentativa) anterior|verdadeir[oa] (?:problema|causa)|outra abordagem",),
    common="ainda continua funciona problema mesmo agora isso esse essa está para quando porque erro",
)
