"""The words that label a summary row, in lower case and in the commoner languages."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(word.strip() for word in listed.split(","))


TOTAL = _words(
    """total, totals, subtotal, subtotals, sub-total, sub total, grand total, sum,
    summe, gesamt, insgesamt, gesamtsumme, zwischensumme, gesamtergebnis, totaal, subtotaal, eindtotaal,
    totaux, sous-total, total général, total general, total geral, totale, subtotale, totale complessivo,
    suma, summa, totalt, i alt, yhteensä, razem, ogółem, celkem, spolu, összesen, ukupno, toplam,
    genel toplam, итого, всего, общий итог, разом, всього, σύνολο, المجموع, الإجمالي, סה"כ, סה״כ,
    कुल, รวม, tổng, tổng cộng, jumlah, 合计, 总计, 小计, 共计, 汇总, 合計, 總計,
    総計, 小計, 합계, 소계, 총계"""
)
AVERAGE = _words(
    """mean, average, averages, avg, mittelwert, durchschnitt, gemiddelde, moyenne, promedio, media, média,
    medelvärde, gennemsnit, gjennomsnitt, keskiarvo, średnia, průměr, átlag, ortalama, среднее, μέσος όρος,
    المتوسط, ממוצע, औसत, เฉลี่ย, trung bình, rata-rata, 平均, 平均值, 平均値, 평균"""
)
MEDIAN = _words("median, médiane, mediana, mediaan, медиана, 中位数, 中央値, 중앙값")
HIGHEST = _words(
    """max, maximum, highest, best, record high, höchstwert, hoogste, máximo, massimo, maksimum, максимум,
    最大, 最大值, 最大値, 最高, 최대, 최댓값, 최고"""
)
LOWEST = _words(
    """min, minimum, lowest, worst, record low, tiefstwert, laagste, mínimo, minimo, минимум,
    最小, 最小值, 最小値, 最低, 최소, 최솟값, 최저"""
)
DEVIATION = _words(
    """sd, std, stdev, stddev, std dev, st dev, standard deviation, standardabweichung, écart-type,
    écart type, desviación estándar, 标准差, 標準偏差, 표준편차"""
)
COUNT = _words("count, n, anzahl")
RANGE = _words("range")

ALSO_NAMES = _words("max, min, sd, n, range, count, best, worst, media, máximo, massimo")
"""These also name a person, a place or a category, so their numbers must fit closely."""
